// What one command of a step is for, by its words.
import type { CheckKind } from "../types.ts";

/**
 * `quiet` has no effect, `context` affects the rest of its script, and `prepare` affects files. `outward` publishes,
 * uploads or comments. `system` changes the machine as root. `diff` fails when tracked files have changed.
 */
export type Purpose = CheckKind | "quiet" | "context" | "prepare" | "install" | "outward" | "system" | "diff";

const any = (words: string): string => words.trim().split(/\s+/).join("|");
/** Matches a line that starts with one of these. In a word, `_` stands for a space. */
const starts = (words: string): RegExp => new RegExp(`^(${any(words).replaceAll("_", " ")})(?![\\w:-])`);

const VALUED =
  any(`group only-group no-group extra with with-requirements with-editable python project directory package from spec
  filter workspace prefix dir cwd env-file resolution manifest-path`);
const FLAGS = `(?: (?:--(?:${VALUED})|-[pFC]) [^-+ ]\\S*| [-+]\\S*)*`;
const LAUNCHER = new RegExp(
  `^(?:(?:env|time|exec|xvfb-run|cross-env|npx|pnpx|bunx|uvx|nice|c8|nyc|corepack(?= (?:pnpm|yarn)))|(?:timeout \\S+)|(?:uv${FLAGS}(?: tool)?|poetry|pdm|pipenv|pipx|rye|pixi|coverage) run|(?:npm|pnpm|yarn|bundle|composer)${FLAGS} (?:exec|dlx)|python[\\d.]*(?: -[^m ]\\S*){0,5} -\\w*m|go tool|xargs(?: -[nPI] [^- ]\\S*)*)${FLAGS}(?: \\w+=\\S*)* `,
);
const GLOBAL_FLAGS = new RegExp(`^(npm|pnpm|yarn|bun|cargo|uv|git|poetry|go)${FLAGS}(?= [a-z])`);
const TASK_RUNNER = new RegExp(
  `^(?:npm|pnpm|yarn|bun|node(?= --run)|deno task|composer|make|gmake|just|task|rake|mage|tox|nox|hatch|poe|invoke|turbo|nx|lerna|gradlew?|mvnw?|sbt|mix|mise|cargo (?:xtask|make))(?= |$)`,
);

/** A command's words as one line, from the program that does the work: `uv run --frozen pytest` gives `pytest`. */
export function lineOf(words: string[]): string {
  const bare = (text: string): string =>
    text.replace(/^\$(?=[a-z])|^\S*(?:bin|Scripts)\/|^\S*\/(?=(gradlew|mvnw)\b)/, "").replace(/^(@?[^@ ]+)@\S+/, "$1");
  let line = bare(words.join(" ").replace(/\s+/g, " ").slice(0, 500));
  while (LAUNCHER.test(line)) line = bare(line.replace(LAUNCHER, ""));
  return line.replace(GLOBAL_FLAGS, "$1").replace(/^go run \S+\/([\w-]+)@\S+/, "$1");
}

const OUTWARD = [
  starts(`git_(push|commit|tag) gh_(?!(pr|issue|run|release)_(view|list|diff|download))\\w+ twine_upload gem_push docker_(push|login) aws gcloud gsutil az scp ssh
    kubectl helm_(push|upgrade) terraform_apply vercel netlify firebase surge flyctl mkdocs_gh-deploy mike goreleaser_release`),
  /^((npm|pnpm|yarn|bun)( run)? )?(\S*\/)?(codecov\w*|coveralls|goveralls|codacy\S*|cc-test-reporter|sonar-scanner|semantic-release|release-it|gh-pages|chromatic|danger|smokeshow)\b/,
  /^curl .*(codecov|-X ?(POST|PUT|PATCH)|--upload-file| -T )/,
  /^\S+( [^- ]\S*| -\S+)*? ([\w-]*:)?(publish(?!ToMavenLocal)([A-Z]\w*)?|deploy|upload|coveralls|sonar)([:-][\w:-]+)?( |$)/,
  /^((npm|pnpm|yarn|bun)( run)?|make|just|rake) (release|push)( |$)|^((ba)?sh |node |python3? )?\S*\b(publish|deploy|upload|release|notify|comment)[\w-]*\.(sh|py|[cm]?[jt]s)\b/,
];

/** The first that fits applies. */
const PROGRAMS: [Purpose, RegExp][] = [
  [
    "context",
    starts(`cd pushd popd export set unset source \\.(?=_) shopt eval ulimit umask trap declare local readonly`),
  ],
  [
    "diff",
    /^git (diff(-index|-files)?\b.*--(exit-code|quiet)|status .*(--porcelain|-s\b|--short)|diff( --(name-only|stat|numstat))?$)/,
  ],
  ["quiet", /^\S+( \S+)? (--version|-V|version|--help)$|^(node|npm|pnpm|yarn|ruby|php|java) -(v|version)$/],
  [
    "quiet",
    starts(`echo printf ls cat pwd true false exit : which type command env printenv sleep date whoami uname nproc df du free lscpu tree head tail wc sort uniq
    tr cut awk jq yq tee find read wait basename dirname realpath break continue return git_(log|show|status|diff|rev-parse|describe|branch|ls-files|merge-base|remote)
    go_(env|list) pip3?_(list|freeze|show|debug|cache) uv_(pip_(list|freeze|show)|tree|cache|python_(list|find)) (npm|pnpm|yarn)_(ls|list|why|info|view|store|cache|config_get)
    poetry_(show|env_info) cargo_(metadata|tree) rustup_(show|toolchain_list) rustc_-\\w*[vV]\\w* coverage_(xml|html|json|lcov|erase) deno_(coverage|cache) cover s?ccache`),
  ],
  ["system", starts(`sudo apt apt-get add-apt-repository dpkg brew choco yum dnf apk snap sysctl systemctl service`)],
  ["generated", /^cargo update .*--locked/],
  [
    "install",
    /^(yarn|bundle)( -\S+)*$|^tox .*--notest|^nox .*--install-only|^hatch run (\S+:)?pip |^mvnw? .*dependency:/,
  ],
  [
    "install",
    starts(`(npm|pnpm|yarn|bun|deno)_(ci|i|install|clean-install|add|remove|rm|uninstall|update|up|upgrade|fetch|config|set|workspaces_focus|global) corepack
    (pip[\\d.]*|pipx|uv_pip|uv_tool|uv_python|poetry|pdm|pipenv|rye|pixi|conda|mamba|gem|bundle|mise)_(install|uninstall|sync|add|update|config|self|download|pin|inject|env) uv_(sync|venv|add|export) venv virtualenv
    ensurepip hatch_env go_(get|install|mod_download) cargo_(fetch|install|binstall|update|generate-lockfile|miri_setup) rustup composer(_bin_\\S+)?_(install|update|require|remove|config|global)
    dotnet_(tool_)?(restore|install) mix_(deps.get|local.\\w+) (dart|flutter)_pub_get ((npm|pnpm|yarn|bun)_)?(playwright|cypress|pre-commit|prek)_install(-\\w+)? git_(clone|submodule) curl wget`),
  ],
  [
    "prepare",
    starts(
      `mkdir cp mv rm ln touch chmod chown sed tar unzip zip gzip patch rsync install git (npm|pnpm|yarn|bun)_(link|prune|rebuild|pkg|version) coverage_combine cargo_clean maturin_develop kill`,
    ),
  ],
  ["generated", starts(`go_(generate|mod_(tidy|vendor)) (uv|poetry|pdm)_lock buf_generate sqlc cog`)],
  [
    "format",
    starts(`prettier black isort yapf autopep8 ruff_format gofmt gofumpt goimports go_fmt cargo_fmt rustfmt dprint oxfmt biome_format deno_fmt clang-format shfmt
    stylua taplo mdformat php-cs-fixer pint (dotnet|mix|dart)_format (terraform|zig|hatch)_fmt composer_normalize`),
  ],
  [
    "types",
    starts(
      `tsc tsgo vue-tsc svelte-check tsd flow mypy (based)?pyright pyrefly ty pytype pyre deno_check phpstan psalm(.phar)? srb steep attw @arethetypeswrong/cli`,
    ),
  ],
  [
    "lint",
    starts(`eslint oxlint biome xo standard stylelint knip publint ruff flake8 pylint pycodestyle pydocstyle bandit codespell cspell typos pre-commit prek golangci-lint
    staticcheck revive go_(vet|mod_verify) cargo_(clippy|machete|udeps|deny|audit) deno_lint rubocop standardrb phpcs shellcheck actionlint zizmor pinact yamllint markdownlint(-cli2?)? hadolint
    editorconfig-checker check-manifest (poetry|pip)_check composer_validate buf_lint lychee govulncheck pip-audit vale`),
  ],
  [
    "test",
    starts(`pytest py.test unittest nose2 trial stestr jest vitest mocha ava tap tape uvu jasmine karma borp (playwright|deno|go|richgo|dotnet|swift|dart|flutter|rails|bazel|meson|cross)_test cypress_run node_(\\S+_)*--test
    gotestsum ginkgo cargo_(test|nextest|llvm-cov|tarpaulin|miri_test) rspec phpunit pest ctest bats`),
  ],
  ["docs", starts(`sphinx(-build)? mkdocs typedoc vitepress cargo_docs?(-rs)? mdbook towncrier doxygen yard`)],
  [
    "build",
    starts(`build pyproject-build (uv|poetry|hatch|flit|pdm|maturin|go|cargo|dotnet|swift|vite|next|bazel|zig)_build cargo_(check|package) pip3?_wheel (npm|pnpm|yarn)_pack cmake ninja meson
    twine_check \\./configure webpack rollup tsup esbuild`),
  ],
];

/** What the name of a script, a target or a step says. The first that fits applies. */
const NAMES: [Purpose, string][] = [
  ["types", "types? typing typecheck(s|ing)? mypy pyright tsc tsd dts"],
  ["format", "format(ting)? fmt prettier black spotless"],
  [
    "lint",
    "\\w*lint(s|ers?|ing)? style ruff flake8 clippy vet knip biome rubocop commit spell(ing)? codespell checkstyle",
  ],
  ["generated", "(re)?gen(erated?)? codegen tidy"],
  ["docs", "docs? documentation"],
  ["test", "\\w*tests? testing specs? unit e2e integration cov(er(age)?)? jest mocha py(py)?\\d*"],
  ["build", "build compile bundle dist assemble pack(age)?"],
  ["install", "install setup bootstrap deps dependencies download"],
];

export function purposeOfName(name: string): Purpose | undefined {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
  if (
    (/^(install|setup|bootstrap|download)$/.test(words[0] ?? "") && !/verif|valid/i.test(name)) ||
    /^(set up\b|ensure-|(sync|init)$)/i.test(name)
  )
    return "install";
  const purpose = NAMES.find(([, list]) => words.some((word) => new RegExp(`^(${any(list)})$`).test(word)))?.[0];
  return purpose === "install" && /check|verif|valid|ensure|audit|unused/i.test(name) ? undefined : purpose;
}

/** Undefined when the words do not tell. */
export function purposeOf(line: string): Purpose | undefined {
  const byProgram = (text: string): Purpose | undefined => PROGRAMS.find(([, pattern]) => pattern.test(text))?.[0];
  const known = byProgram(line);
  const isPlain = known && !["install", "prepare", "system", "build"].includes(known);
  if (
    !isPlain &&
    !/--dry-?run/.test(line) &&
    !/^\S+( \S+)? (install|add|i) /.test(line) &&
    OUTWARD.some((pattern) => pattern.test(line))
  )
    return "outward";
  if (known) return known;
  if (/ publish\b/.test(line)) return "build";

  const runner = TASK_RUNNER.exec(line)?.[0];
  if (!runner) {
    const script = scriptOf(line);
    const name = script && purposeOfName(script.replace(/^.*\/|\.\w+$/g, ""));
    return (
      name ||
      (script || /^(cargo|cross) /.test(line)
        ? purposeOfName(
            line
              .split(" ")
              .slice(1, 3)
              .join(" ")
              .replace(/\S*[/.]\S*/g, ""),
          )
        : undefined)
    );
  }
  const rest = line.slice(runner.length).replace(/^( run(-script)?| --run)? ?/, "");
  const program = /^(npm|pnpm|yarn|bun|node|composer)$/.test(runner) ? byProgram(rest) : undefined;
  if (program && isCheck(program)) return program;
  const tasks = rest
    .replace(/ -- .*/, "")
    .replace(/(^| )(-[xC] \S+|--installpkg \S+|-\S+|\S+=\S*)/g, "")
    .trim();
  if (/^(gradle|mvn)/.test(runner) && /\b(build|check|verify|test|install|package)\b/.test(tasks))
    return /skipTests|test\.skip|-x test/.test(rest) ? "build" : "test";
  if (/^(prepare|postinstall|clean)$|cov(erage)?[:-](generate|html|merge|xml)$/.test(tasks)) return "prepare";
  // The Makefile says what its first target does.
  if (line === "make") return undefined;
  if (!tasks || tasks === "all") return /make|just/.test(runner) ? "build" : "test";
  return (
    purposeOfName(tasks.split(" ")[0] ?? "") ?? purposeOfName(tasks) ?? (/^[tn]ox$/.test(runner) ? "test" : undefined)
  );
}

/** The file that a line runs, if it runs one. */
export function scriptOf(line: string): string | undefined {
  return /^(?:(?:(?:ba)?sh|node|python[\d.]*|tsx|bun|ruby|php)(?: -\S+)* (\S*[/.]\S+)|(\S*\/\S+))/
    .exec(line)
    ?.slice(1)
    .find(Boolean);
}

/** The most telling first: a step that builds and tests is a test. */
export const KINDS: CheckKind[] = ["test", "types", "lint", "format", "generated", "docs", "build", "other"];

export function isCheck(purpose: Purpose): purpose is CheckKind {
  return (KINDS as Purpose[]).includes(purpose);
}

export const NEEDS_DOCKER = "It needs Docker.";
export const MEASURES_SPEED = "It measures speed.";
export const NEEDS_NETWORK = "It needs the network.";

/** Why a check with this command cannot run in the sandbox. */
export function obstacleIn(line: string): string | undefined {
  if (/^(sudo )?(docker(-compose)?|podman|cibuildwheel|cross|kind|minikube)( |$)/.test(line)) return NEEDS_DOCKER;
  if (/^(cargo bench|asv|hyperfine)( |$)/.test(line)) return MEASURES_SPEED;
  if (/^sudo (?!apt)/.test(line)) return "It needs root.";
  const online =
    /^(gh|govulncheck|pip-audit|safety|snyk|trivy|osv-scanner|bundler?-audit)( |$)|^(\S+ ){1,2}(audit|outdated)\b|^cargo (deny|semver-checks)|^lychee(?!.*--offline)|link-?check|check-links/;
  return online.test(line) ? NEEDS_NETWORK : undefined;
}

export function startsService(line: string): boolean {
  return /^docker(-compose| compose)? (.* )?(up|run .*(-d|--detach)|start)\b/.test(line);
}

/** Such as a loop that waits for a server, which set-up would wait for in vain. */
export function callsService(line: string): boolean {
  return /^(curl|wget) .*\b(localhost|127\.0\.0\.1)\b/.test(line);
}

/** Whether it installs or links the project itself, or takes packages away, as opposed to fetching dependencies. */
export function installsProject(line: string): boolean {
  const operands = line.replace(
    / (-e|--editable|-r|--requirement|-c|--constraint|--project|--directory|--prefix|-f|--find-links)[ =]\S+/g,
    "",
  );
  return /^(?!go get|git|curl|wget).*\b(install|add|i)\b.* (\.(\[\S*|\/\S*)?|\S+\.(whl|tgz|tar\.gz)|dist\/\S*)( |$)/.test(
    operands,
  );
}

/** Whether it rewrites files in place of failing. */
export function isFixer(line: string): boolean {
  return (
    /[ :-](fix|write)\b(?![-=])|^(gofmt|goimports|gofumpt|shfmt) .*-w\b/.test(line) &&
    !/--(dry-run|check|diff|exit-non-zero)/.test(line)
  );
}
