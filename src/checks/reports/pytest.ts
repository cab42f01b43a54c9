import { python } from "./python.ts";
import type { Runner } from "./types.ts";

/** A plugin, registered directly: `--junitxml` would replace the command's own, and is not written after an early exit. */
const hook = String.raw`
class PytestPlugin:
    def __init__(self, config):
        self.config, self.report = config, Report("pytest")
        self.running, self.finished, self.has_failed, self.complete = {}, 0, False, False
        self.called, self.retried = set(), set()
        config.add_cleanup(lambda: self.report.end(self.complete))

    def record(self, result, status):
        file, _, name = result.nodeid.partition("::")
        crash = getattr(result.longrepr, "reprcrash", None)
        message = None
        if status in ("failed", "not_loaded"):
            import re
            self.has_failed = True
            lines = re.sub(r"\x1b\[[\d;]*m", "", str(result.longrepr)[-20000:]).split("\n")
            if crash:
                # pytest lists each function down to the line that failed, which it marks, and then repeats the message.
                lines = [line for line in lines if line[:1].strip() and line.strip("_ ") and not (line[:2] == "E " and line[1:].strip() in crash.message)]
            message = (crash.message[:2000] + "\n\n" if crash else "") + "\n".join(lines)[-1500:]
        root = str(getattr(self.config, "rootpath", None) or self.config.rootdir)
        self.report.test(name=name, file=os.path.join(root, file), status=status, message=message, raisedIn=crash and str(crash.path), retried=result.nodeid in self.retried)

    def pytest_sessionstart(self, session):
        if self.report.only is not None:
            self.config.option.continue_on_collection_errors = True

    def pytest_collectreport(self, report):
        if not report.passed:
            self.record(report, "not_loaded" if report.failed else "skipped")

    def pytest_runtest_logreport(self, report):
        # The worst of set-up, call, subtests and teardown stands for the test.
        rank = lambda one: (one.failed, one.skipped and not hasattr(one, "context"))
        if report.outcome == "rerun":
            self.retried.add(report.nodeid)
            self.running.pop(report.nodeid, None)
            return
        if report.when == "call":
            self.called.add(report.nodeid)
        if report.when == "teardown" and report.passed and report.nodeid not in self.running:
            # It follows a try that will be repeated.
            return
        worst = max(self.running.pop(report.nodeid, report), report, key=rank)
        if report.when in ("setup", "call"):
            self.running[report.nodeid] = worst
        else:
            self.finished += 1
            # Under --setup-only, a test is set up and never called.
            self.record(worst, "skipped" if worst.passed and report.nodeid not in self.called else worst.outcome)

    def pytest_sessionfinish(self, session, exitstatus):
        if self.report.only is not None and exitstatus == 5:
            session.exitstatus = 0
        self.complete = self.has_failed or exitstatus == 5 or 0 < session.testscollected <= self.finished


@on_import("_pytest.config")
def patch_pytest(module):
    get_config = module.get_config

    def get_config_with_plugin(*args, **options):
        config = get_config(*args, **options)
        if Report.busy or {"--version", "-V", "--help", "-h", "--collect-only", "--co"} & set(sys.argv):
            return config
        plugin = PytestPlugin(config)
        ignore = lambda file: (os.path.isfile(str(file)) and not str(file).endswith("__init__.py") and not plugin.report.is_wanted(file)) or None
        # pytest 7 renamed the argument.
        if int(sys.modules["_pytest"].__version__.split(".")[0].replace("unknown", "0")) in range(1, 7):
            plugin.pytest_ignore_collect = lambda path: ignore(path)
        else:
            plugin.pytest_ignore_collect = lambda collection_path: ignore(collection_path)
        if plugin.report.only is None:
            del plugin.pytest_ignore_collect
        config.pluginmanager.register(plugin, "errand-report")
        return config

    module.get_config = get_config_with_plugin
`;

export const pytest: Runner = { runtime: python, hook };
