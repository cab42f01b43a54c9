interface Rule {
  names: string[];
  needs: string[];
  recipe: string;
}

/** What `make` would run for these targets, as far as rules and plain variables tell. */
export function recipesOf(makefile: string, targets: string[]): string[] {
  const text = makefile.replace(/\r/g, "").replace(/\\\n/g, " ");
  const variables = new Map([["MAKE", "make"]]);
  const expand = (line: string): string =>
    line.replace(/\$\$|\$[({](\w+)[)}]/g, (_, name?: string) => (name ? (variables.get(name) ?? "") : "$"));
  for (const [, name = "", operator, value = ""] of text.matchAll(/^(?:export +)?(\w+) *([:?+]*)= *(.*)/gm)) {
    variables.set(name, expand(operator === "+" ? `$(${name}) ${value}` : value).slice(0, 2000));
  }
  const rules: Rule[] = [
    ...text.matchAll(
      /^([^\s#=:][^\n#=:]*)::?(?!=)([^\n;]*);?(.*(?:\n(?:\t.*|#.*|(?:ifn?eq|ifn?def|else|endif)\b.*|$))*)/gm,
    ),
  ].map(([, names = "", needs = "", recipe = ""]) => ({
    names: expand(names).split(/\s+/),
    needs: expand(needs).split(/\s+/),
    recipe,
  }));
  const wanted = new Set(targets.length > 0 ? targets : rules.find(({ names }) => !names[0]?.startsWith("."))?.names);
  const rulesFor = indexRules(rules);
  const recipes: string[] = [];
  for (const target of wanted) {
    for (const { needs, recipe } of rulesFor(target)) {
      for (const need of needs) wanted.add(need);
      const first = needs.find(Boolean) ?? "";
      recipes.push(
        ...recipe.split("\n").map((line) => expand(line.replaceAll("$<", () => first)).replace(/^\s*[@+-]*/, "")),
      );
    }
  }
  return recipes.filter(Boolean);
}

function indexRules(rules: Rule[]): (target: string) => Rule[] {
  const byName = new Map(
    rules.flatMap(({ names }) => names.filter(Boolean).map((name): [string, Rule[]] => [name, []])),
  );
  for (const rule of rules) for (const name of rule.names) byName.get(name)?.push(rule);
  const patterns = [...byName.keys()].filter((name) => name.includes("%"));
  const fits = (pattern: string, target: string): boolean => {
    const [head = "", tail = ""] = pattern.split("%");
    return target.length >= pattern.length && target.startsWith(head) && target.endsWith(tail);
  };
  return (target) =>
    [target, ...patterns.filter((pattern) => fits(pattern, target))].flatMap((name) => byName.get(name) ?? []);
}
