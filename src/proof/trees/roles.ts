import { posix } from "node:path";

/**
 * What a file is to the checks, going by its path.
 * `test`: holds tests. `support`: a helper, fixture or snapshot. `setting`: may steer a check, as a dot file or an
 * installed package's own file does.
 */
export type Role = "test" | "support" | "setting" | "source";

export function roleOf(path: string): Role {
  const name = posix.basename(path);
  if (name === "conftest.py" && !INSTALLED.test(path)) return "support";
  if (INSTALLED.test(path) || SETTING_NAMES.test(name) || SETTING_FOLDERS.test(path)) return "setting";
  // Maven and Gradle run no tests from src/main, whatever its packages and classes are called.
  const judged = path.replace(/((?:^|\/)src\/main\/)(?:java|kotlin|scala|groovy)\/.*/, "$1");
  const judgedName = posix.basename(judged);
  if (SUPPORT_NAMES.test(judgedName) || FIXTURE_FOLDERS.test(judged)) return "support";
  if (TEST_NAMES.test(judgedName)) return "test";
  if (isInTestFolder(judged)) return TEST_IN_FOLDER.test(judged) ? "test" : "support";
  return /(^|\/)\./.test(path) && !INERT.test(path) ? "setting" : "source";
}

/** A runner may take any file in a folder of tests for a test, but for those that only mark or describe the folder. */
export function mayHoldTests(path: string): boolean {
  const role = roleOf(path);
  return (
    role === "test" ||
    (role === "support" && isInTestFolder(path) && !/\/(__init__\.py|\.[^/]*|README[^/]*)$/.test(path))
  );
}

function isInTestFolder(path: string): boolean {
  // In Go and Rust, `spec` is only ever short for a specification.
  return TEST_FOLDERS.test(path) || (/(^|\/)[Ss]pecs?\//.test(path) && !/\.(go|rs)$/.test(path));
}

/** Whether the file is only for people to read. */
export function isDocument(path: string): boolean {
  return DOCUMENTS.test(path);
}

const anyOf = (...patterns: string[]): string => `(?:${patterns.join("|")})`;
const words = (list: string): string => anyOf(...list.split(" "));

const INSTALLED = new RegExp(
  anyOf(
    `(^|/)${words(String.raw`node_modules site-packages \.?venv \.tox __pycache__ \.pytest_cache \.pnp\.[\w.]+ \.yarn [^/]+\.(dist|egg)-info`)}(/|$)`,
    String.raw`(^|/)target/(debug|release|(test-)?classes)/`,
    String.raw`(^|/)vendor/(bundle|[\w-]+\.[a-z]+)/`,
    String.raw`(^|/)patches/[^/]*[+@][^/]*\.patch$`,
    String.raw`\.(pyc|pth)$`,
  ),
);

const TOOLS = words(
  "jest vitest vite mocha ava karma jasmine playwright cypress wdio web-test-runner tap c8 nyc babel eslint prettier stylelint oxlint biome knip",
);
const SETTING_NAMES = new RegExp(
  `^${anyOf(
    String.raw`${TOOLS}([.-][\w-]+)*[.-](config|conf|setup|workspace|projects|preset)(\.[\w-]+)*\.\w+`,
    String.raw`\.${words("npm yarn mocha nyc c8 tap babel swc eslint prettier stylelint oxlint coverage pylint bazel")}(rc|ignore)(\..+)?`,
    String.raw`([jt]sconfig(\..+)?|jasmine|biome|turbo|nx|lerna|deno|angular|node\.config)\.jsonc?`,
    String.raw`mocha\.opts|bunfig\.toml|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|([Gg]ulpfile|Gruntfile)\.\w+`,
    String.raw`(noxfile|sitecustomize|usercustomize)\.py|\.?(pytest|tox|mypy|ruff|uv|poetry|hatch)\.(ini|toml)|\.flake8|pyrightconfig\.json`,
    String.raw`go\.(work|env)|\.golangci\.\w+|rust-toolchain(\.toml)?|\.?(clippy|rustfmt|nextest)\.toml`,
    String.raw`mvnw|gradlew|gradle\.properties|settings\.gradle(\.kts)?|testng\.xml|junit-platform\.properties`,
    String.raw`(checkstyle|spotbugs|pmd)([._-][\w-]+)?\.xml|detekt\.yml`,
    String.raw`\.?[Jj]ustfile|Taskfile\.ya?ml|Rakefile|\.rspec|phpunit\.xml(\.dist)?|.*\.runsettings|\.env\.test.*`,
  )}$`,
);
const SETTING_FOLDERS =
  /(^|\/)(\.cargo|\.mvn|buildSrc|build-logic|gradle\/wrapper|config\/(checkstyle|spotbugs|pmd|detekt))(\/|$)/;

const TEST_NAMES = new RegExp(
  anyOf(
    String.raw`[._-]((unit)?tests?|spec|test-d|cy)\.([cm]?[jt]sx?|py|go|rs|rb|exs?|c|cc|cpp|cxx|sh|dart|lua|php)$`,
    String.raw`^test[_-].*\.([cm]?[jt]sx?|py|rs|rb|c|cc|cpp|sh|lua)$`,
    String.raw`^tests?\.([cm]?[jt]sx?|py|rs|rb|c|cc|cpp|sh)$`,
    String.raw`[a-z\d](Tests?|IT)\.(java|kt|scala|groovy|cs|php|swift|cc|cpp|cxx)$`,
    String.raw`\.(bats|feature)$`,
  ),
);
const SUPPORT_NAMES =
  /\.(snap|ambr|golden|expected)$|^expected([._-].*)?\.(txt|out|json)$|^(setup[-_.]?tests?|tests?[-_.]?(setup|utils?|helpers?))\.\w+$/i;
const FIXTURE_FOLDERS =
  /(^|\/)(_*fixtures?_*|__(snapshots|mocks)__|test[-_]?(data|utils?|helpers?|support)|goldens?)\//i;
const TEST_FOLDERS =
  /(^|\/)([Tt]ests?|__tests__|e2e|cypress|[a-z]+[-_]tests|unittests?|(unit|integration|android|common|jvm)Tests?|src\/([a-z]+Test|testFixtures)\/(java|kotlin|scala|groovy|resources)|[\w.]+\.Tests)\//;
/** Runners that take every file of a folder, whatever its name. */
const TEST_IN_FOLDER = /(^|\/)((tests?|__tests__)\/[^/]+\.[cm]?[jt]sx?|tests\/[^/]+\.rs)$/;
const INERT =
  /(^|\/)\.(github|gitlab|changeset|vscode|idea|devcontainer|husky|mailmap|gitkeep|dockerignore|npmignore|git-blame-ignore-revs|(readthedocs|codecov|goreleaser|travis)\.ya?ml|release-please-manifest\.json)(\/|$)/;
const DOCUMENTS = new RegExp(
  anyOf(
    String.raw`\.(md|mdx|markdown|rst|adoc|asciidoc|rdoc)$`,
    String.raw`(^|/)${words("readme changelog changes history news notes licen[cs]e copying notice authors contributors contributing")}(-\w+)?(\.txt)?$`,
    String.raw`(^|/)(docs?|documentation|man)/(?!.*(requirements|CMakeLists)).*\.(txt|png|jpe?g|gif|svg|webp|pdf|\d)$`,
  ),
  "i",
);
