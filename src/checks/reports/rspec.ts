import { type Runner, type Runtime, VARIABLES } from "./types.ts";

/** RSpec adds up the `--require` options from all its sources, so this one replaces none. */
const runtime: Runtime = {
  files: (hooks) => ({ "rspec.rb": hooks }),
  activate: `export SPEC_OPTS="--require=$reports/rspec.rb\${SPEC_OPTS:+ $SPEC_OPTS}"`,
};

/** Listens to what formatters are told. Loading the json library here could clash with the version that Bundler wants. */
const hook = String.raw`module ErrandReport
  EVENTS = File.open(File.join(__dir__, "events"), "a").tap { |file| file.sync = true }
  SESSION = "#{Process.pid}-#{Time.now.to_f}"
  ONLY = File.exist?(File.join(__dir__, "only")) && File.read(File.join(__dir__, "only"), encoding: "UTF-8").split("\0")
  STATUS = { example_passed: "passed", example_failed: "failed", example_pending: "skipped" }

  def self.json(value)
    return "{#{value.compact.map { |key, one| "\"#{key}\":#{json(one)}" }.join(",")}}" if value.is_a?(Hash)
    return "true" if value == true
    text = value.to_s.dup.force_encoding("UTF-8").scrub[0, 8000]
    "\"#{text.gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }}\""
  end

  def self.write(event)
    EVENTS.write(json(event.merge(session: SESSION)) + "\n")
  end

  def self.test(name, file, status, error)
    origin = error && (error.backtrace || []).first
    write(test: { name: name, file: file && File.expand_path(file), status: status, message: error && "#{error.class}: #{error.message}", raisedIn: origin })
  end

  module Reporter
    def notify(event, notification)
      if equal?(ErrandReport.reporter ||= self)
        @errand_left = notification.count if event == :start
        if STATUS[event]
          example = notification.example
          @errand_left -= 1 if @errand_left
          # An example without a description is named after its last expectation, which depends on the outcome.
          name = example.metadata[:description_args].to_a.empty? ? "#{example.example_group.metadata[:full_description]} (example)" : example.full_description
          ErrandReport.test(name, example.metadata[:rerun_file_path], STATUS[event], example.exception)
        end
        # It also closes while an exit unwinds the stack.
        ErrandReport.write(end: true) if event == :close && !$! && (@errand_left.to_i <= 0 || failed_examples.any? || RSpec.world.non_example_failure)
      end
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (.+?)\.( - |$)/, 1]
      ErrandReport.test(file ? "" : context, file, file ? "not_loaded" : "failed", error) unless error.is_a?(SystemExit)
      super
    end
  end

  module Configuration
    def files_to_run
      ONLY ? super.select { |file| ONLY.include?(File.expand_path(file)) } : super
    end
  end

  singleton_class.send(:attr_accessor, :reporter)
  RSpec::Core::Reporter.prepend(Reporter)
  RSpec::Core::Configuration.prepend(Configuration)
  # Examples get the variables that they would have had, so a runner that one starts reports nothing.
  (${JSON.stringify(VARIABLES)}).each do |name, gap|
    rest = ENV.fetch(name.to_s, "").split(Regexp.new(gap), -1).reject { |part| part.include?(__dir__) }.join(gap)
    ENV[name.to_s] = rest.empty? ? nil : rest
  end
  write(runner: "rspec")
end
`;

export const rspec: Runner = { runtime, hook };
