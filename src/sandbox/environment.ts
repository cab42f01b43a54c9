import { join } from "node:path";
import { withoutLogins } from "./credentials.ts";
import { textOf } from "./disk.ts";

/** Variables that name a toolchain's folders or certificates. The sandbox shows what they point at. */
export const PLACES = `
  RUNNER_TOOL_CACHE NODE_PATH NVM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR YARN_CACHE_FOLDER
  npm_config_cache NPM_CONFIG_CACHE npm_config_store_dir PLAYWRIGHT_BROWSERS_PATH CYPRESS_CACHE_FOLDER
  VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONHOME PYTHONPATH PYTHONUSERBASE PIP_CACHE_DIR PIPX_HOME POETRY_HOME
  POETRY_CACHE_DIR POETRY_VIRTUALENVS_PATH UV_CACHE_DIR UV_PYTHON_INSTALL_DIR UV_PROJECT_ENVIRONMENT UV_TOOL_DIR
  CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME GOROOT GOPATH GOBIN GOCACHE GOMODCACHE
  JAVA_HOME MAVEN_HOME M2_HOME GRADLE_HOME GRADLE_USER_HOME ANDROID_HOME ANDROID_SDK_ROOT ANDROID_NDK_HOME
  DOTNET_ROOT NUGET_PACKAGES GEM_HOME GEM_PATH BUNDLE_PATH RBENV_ROOT ASDF_DATA_DIR MISE_DATA_DIR MIX_HOME HEX_HOME
  PUB_CACHE FLUTTER_ROOT CCACHE_DIR LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT
  CARGO_HTTP_CAINFO npm_config_cafile NPM_CONFIG_CAFILE`
  .trim()
  .split(/\s+/);

/** Variables that name a package manager's settings file. The sandbox shows it without its credentials. */
export const SETTINGS_PLACES = ["NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE"];

const HARMLESS = new RegExp(
  `^(${`PATH LANG LANGUAGE LC_\\w+ TZ USER LOGNAME RUNNER_OS RUNNER_ARCH GITHUB_REPOSITORY GITHUB_REPOSITORY_OWNER GITHUB_SERVER_URL
  SOURCE_DATE_EPOCH DEVELOPER_DIR SDKROOT
  CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS CHROME_BIN
  NODE_ENV NODE_OPTIONS npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER
  COREPACK_NPM_REGISTRY npm_config_fetch_retries PIP_RETRIES
  PYTHON(UNBUFFERED|UTF8|HASHSEED|DONTWRITEBYTECODE|WARNINGS) PYENV_VERSION CONDA_DEFAULT_ENV
  PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST) UV_(NATIVE_TLS|INDEX|EXTRA_INDEX_URL|PYTHON|DEFAULT_INDEX|INDEX_URL|FROZEN|LOCKED|NO_SYNC|SYSTEM_PYTHON)
  POETRY_VIRTUALENVS_(CREATE|IN_PROJECT) RUSTFLAGS RUSTDOCFLAGS RUSTUP_TOOLCHAIN RUST_BACKTRACE
  CARGO_(INCREMENTAL|BUILD_TARGET|BUILD_JOBS|NET_OFFLINE|PROFILE_\\w+) CGO_\\w+
  GO(FLAGS|OS|ARCH|PROXY|PRIVATE|NOSUMDB|SUMDB|TOOLCHAIN|EXPERIMENT|WORK) JAVA_HOME_\\w+ RAILS_ENV RACK_ENV MIX_ENV
  BUNDLE_GEMFILE`.replace(/\s+/g, "|")})$`,
);

/** Nobody is there to page, edit or answer. Colour is left alone, as in CI, because some tests depend on it. */
const UNATTENDED = {
  CI: "true",
  PAGER: "cat",
  GIT_PAGER: "cat",
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GIT_LFS_SKIP_SMUDGE: "1",
  DEBIAN_FRONTEND: "noninteractive",
  PIP_NO_INPUT: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  npm_config_update_notifier: "false",
  npm_config_fund: "false",
  npm_config_audit: "false",
  COREPACK_ENABLE_DOWNLOAD_PROMPT: "0",
};

/**
 * What commands get of the job's variables: a list of harmless ones, and those that the policy grants. Any other that
 * the package managers' settings in the `projects` folders refer to is empty, because Yarn will not start while it is unset.
 */
export function commandEnvironment(granted: string[], projects: string[] = []): Record<string, string> {
  const settings = projects.flatMap((folder) => [".npmrc", ".yarnrc.yml"].map((name) => textOf(join(folder, name))));
  const referred = [...settings.join("\n").matchAll(/\$\{([A-Za-z_]\w*)\}/g)].map(([, name = ""]) => name);
  const env: Record<string, string> = { LANG: "C.UTF-8", ...UNATTENDED };
  for (const name of referred) if (!/^(HOME|PWD|TMPDIR)$/.test(name)) env[name] ??= "";
  for (const [name, value = ""] of Object.entries(process.env)) {
    if (granted.includes(name)) env[name] = value;
    else if (PLACES.includes(name) || SETTINGS_PLACES.includes(name) || HARMLESS.test(name))
      env[name] = withoutLogins(value);
  }
  return env;
}
