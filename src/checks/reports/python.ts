import { type Runtime, VARIABLES } from "./types.ts";

/** Loaded into every Python process of a check, so it does nothing until a runner's module is imported. */
const SITE = String.raw`import os, sys

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(FILE)))
HERE = os.path.join(FOLDER, "python")
VARIABLES = ${JSON.stringify(VARIABLES)}
patches = {}


class Report:
    busy = False

    def __init__(self, runner):
        import json, time
        Report.busy = self.is_open = True
        self.only = None
        if os.path.exists(os.path.join(FOLDER, "only")):
            with open(os.path.join(FOLDER, "only"), encoding="utf-8") as file:
                self.only = set(file.read().split("\0"))
        # Kept, because tests may replace them.
        self.encode, self.append = json.JSONEncoder().encode, os.write
        self.events = os.open(os.path.join(FOLDER, "events"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.session = "%s-%s" % (os.getpid(), time.time())
        # Tests get the variables that they would have had, so a runner that a test starts reports nothing.
        for name, gap in VARIABLES.items():
            rest = gap.join(part for part in os.environ.pop(name, "").split(gap) if FOLDER not in part)
            if rest:
                os.environ[name] = rest
        self.write(runner=runner)

    def write(self, **event):
        self.append(self.events, (self.encode(dict(event, session=self.session)) + "\n").encode())

    def test(self, retried=False, **test):
        self.write(test=dict({key: value[:8000] for key, value in test.items() if value is not None}, retried=retried))

    def is_wanted(self, file):
        return self.only is None or os.path.realpath(str(file)) in self.only

    def end(self, complete=True):
        Report.busy = self.is_open = False
        self.write(end=complete)


def on_import(name):
    return lambda patch: patches.setdefault(name, patch)


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name not in patches:
            return None
        from importlib.machinery import PathFinder
        spec = PathFinder.find_spec(name, path)
        if spec and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module

            def execute_and_patch(module):
                execute(module)
                patches.pop(name, lambda module: None)(module)

            spec.loader.exec_module = execute_and_patch
        return spec


def with_variables(env):
    env = dict(env)
    for name, gap in VARIABLES.items():
        own = [HERE] if name == "PYTHONPATH" else [part for part in os.environ.get(name, "").split(gap) if FOLDER in part]
        if own and FOLDER not in env.get(name, ""):
            env[name] = gap.join(own + ([env[name]] if env.get(name) else []))
    return env


def pass_variables(module):
    """tox and nox choose the variables of what they start."""
    import subprocess
    start = subprocess.Popen.__init__

    def start_with_variables(self, *args, **options):
        if options.get("env") is not None:
            options["env"] = with_variables(options["env"])
        start(self, *args, **options)

    subprocess.Popen.__init__ = start_with_variables


@on_import("pipx")
def pass_variables_to_app(module):
    """pipx drops PYTHONPATH when it replaces itself with the app."""
    execute = os.execvpe
    os.execvpe = lambda file, args, env: execute(file, args, with_variables(env))


patches.update(tox=pass_variables, nox=pass_variables, hatch=pass_variables)
`;

/** The interpreter's own sitecustomize, which this one hides, still runs. */
const HAND_OVER = `
sys.meta_path.insert(0, Finder)
sys.path[:] = [entry for entry in sys.path if entry != HERE]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
`;

/** coverage.py would count a file's lines against the project's threshold. It passes over code that has no file. */
function unmeasured(source: string): string {
  return `exec(compile(${JSON.stringify(source)}, "<errand>", "exec"), {"__name__": __name__, "FILE": __file__})\n`;
}

export const python: Runtime = {
  files: (hooks) => ({ "python/sitecustomize.py": unmeasured(`${SITE}\n${hooks}\n${HAND_OVER}`) }),
  activate: `case $PYTHONPATH in "$reports"*) ;; *) export PYTHONPATH="$reports/python\${PYTHONPATH:+:$PYTHONPATH}" ;; esac`,
  wrapped: {
    programs: ["python", "python3", "pytest", "coverage", "uv", "poetry", "pdm", "pipenv", "hatch", "tox", "nox"],
  },
};
