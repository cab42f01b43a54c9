import { python } from "./python.ts";
import type { Runner } from "./types.ts";

/** Watches the result object of the outermost suite, so it also serves runners built on unittest, such as Django's. */
const hook = String.raw`
def record_unittest(report, test, status, error):
    import traceback
    module, name = type(test).__module__, test.id()
    file = getattr(sys.modules.get(module), "__file__", None)
    if module == "unittest.loader":
        # It stands for a module that failed or skipped as it was imported.
        name, stem = test._testMethodName, test._testMethodName.replace(".", os.sep)
        places = [os.path.abspath(os.path.join(folder, stem + end)) for folder in sys.path for end in (".py", "/__init__.py")]
        file = next(filter(os.path.isfile, places), None)
        name, status = "" if file else name, "not_loaded" if status == "failed" else status
    elif module.partition(".")[0] in ("unittest", "doctest"):
        file = None
    elif name.startswith(module + "."):
        name = name[len(module) + 1:]
    message = origin = None
    if error:
        frames = traceback.extract_tb(error[2]) if hasattr(error[2], "tb_frame") else []
        message = "".join(traceback.format_exception_only(*error[:2]))[:2000] + "".join(traceback.format_list(frames[-3:]))
        origin = frames[-1].filename if frames else None
    report.test(name=name, file=file and os.path.abspath(file), status=status, message=message, raisedIn=origin)


def watch_unittest(report, result):
    outcomes = {}

    def after(method, listener):
        original = getattr(result, method, None)

        def both(*args, **options):
            # A result that serves several suites keeps the listeners of those that have ended.
            if report.is_open:
                listener(*args, *options.values())
            return original(*args, **options)

        if original:
            setattr(result, method, both)

    def note(test, status, error=None):
        # testtools passes its own details in place of an exception.
        error = error if isinstance(error, tuple) else None
        if id(test) not in outcomes:
            # A class's or a module's set-up is no test, and a skipped subtest says nothing of its test.
            if not hasattr(test, "test_case"):
                record_unittest(report, test, status, error)
        elif outcomes[id(test)][0] != "failed":
            outcomes[id(test)] = (status, error)

    after("startTest", lambda test: outcomes.update({id(test): ("skipped", None)}))
    after("stopTest", lambda test: id(test) in outcomes and record_unittest(report, test, *outcomes.pop(id(test))))
    after("addSuccess", lambda test, *details: note(test, "passed"))
    for method in ("addSkip", "addExpectedFailure"):
        after(method, lambda test, *reason: note(test, "skipped"))
    after("addUnexpectedSuccess", lambda test, *details: note(test, "failed"))
    after("addSubTest", lambda test, subtest, error: note(test, "failed" if error else "passed", error))
    for method in ("addError", "addFailure"):
        after(method, lambda test, error=None, *details: note(test, "failed", error))


@on_import("unittest")
def patch_unittest(unittest):
    start, call, matches = unittest.TestProgram.__init__, unittest.BaseTestSuite.__call__, unittest.TestLoader._match_path
    loading = []

    def start_with_report(self, *args, **options):
        if Report.busy:
            return start(self, *args, **options)
        report = Report("unittest")
        loading.append(report)
        try:
            start(self, *args, **options)
        except SystemExit as exit:
            raise SystemExit(0) if exit.code == 5 and report.only is not None else exit

    def call_with_report(self, result, *args, **options):
        if Report.busy and not loading:
            return call(self, result, *args, **options)
        report = loading.pop() if loading else Report("unittest")
        watch_unittest(report, result)
        outcome = call(self, result, *args, **options)
        report.end(not result.shouldStop or not result.wasSuccessful())
        return outcome

    unittest.TestProgram.__init__, unittest.BaseTestSuite.__call__ = start_with_report, call_with_report
    unittest.TestLoader._match_path = lambda self, name, path, pattern: matches(self, name, path, pattern) and all(one.is_wanted(path) for one in loading)
`;

export const unittest: Runner = { runtime: python, hook };
