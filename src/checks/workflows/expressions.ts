// GitHub's expressions, evaluated before the event exists. A value that is not known yet is a string that holds a
// mark with its name, so it passes through format(), inputs and variables like any other.
import { Evaluator, type Expr, Lexer, Parser, data } from "@actions/expressions";
import { Binary, FunctionCall, IndexAccess, Literal, type Logical, Unary } from "@actions/expressions/ast";
import { truthy } from "@actions/expressions/result";
import { isRecord } from "../../json.ts";
import type { Table } from "../documents.ts";

/** The contexts by name. */
export type Scope = Table;

export const MARK = /\uE010([^\uE011]*)\uE011/g;
/** Stands for the part of a name, such as the branch's, that the event chooses. The rest can be compared. */
export const FROM_EVENT = "\uE012";
const EXPRESSION = /\$\{\{((?:'[^']*'|[^'}$]|\}(?!\}))*)\}\}/g;
const MAX_TEXT = 1_000_000;
const CONTEXTS = "github env vars job jobs steps runner secrets strategy matrix needs inputs gitea forge".split(" ");
const STATUS: Record<string, boolean> = { success: true, always: true, failure: false, cancelled: false };
const FUNCTIONS = [...Object.keys(STATUS), "hashFiles"].map((name) => ({ name, minArgs: 0, maxArgs: 255 }));
/** The key under which a context keeps the prefix for the names of members that it does not list. */
const REST = "\uE013";

/** A value that is known only at run time. One named `$NAME` is in that variable then. */
export function unknown(name: string): string {
  return `\uE010${name}\uE011`;
}

export function isUnknown(value: unknown): boolean {
  return typeof value === "string" && value.includes("\uE010");
}

/** A context whose other members are unknown, where a plain one's are null. */
export function partly(prefix: string, known: Table = {}): Table {
  return { ...known, [REST]: prefix };
}

/** The value with every expression in it evaluated. */
export function evaluate(value: unknown, scope: Scope): unknown {
  if (Array.isArray(value)) return value.map((item) => evaluate(item, scope));
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, evaluate(item, scope)]));
  if (typeof value !== "string" || !value.includes("${{")) return value;
  const [first] = value.matchAll(EXPRESSION);
  if (first?.[0] === value.trim()) return JSON.parse(JSON.stringify(run(first[1] ?? "", scope), data.replacer));
  let length = 0;
  return value.replace(EXPRESSION, (_, source: string) => {
    const text = run(source, scope).coerceString();
    if ((length += text.length) > MAX_TEXT) throw new RangeError("An expression gives too much text");
    return text;
  });
}

export function textOf(value: unknown, scope: Scope): string {
  return String(evaluate(value, scope) ?? "");
}

/** A condition that is known only at run time counts as true. */
export function holds(condition: unknown, scope: Scope): boolean {
  if (typeof condition !== "string") return condition !== false && condition !== 0;
  if (!condition.includes("${{")) return !condition.trim() || Boolean(evaluate(`\${{ ${condition} }}`, scope));
  // Any text beside the braces, even the line break that ends a block, makes it a string, which GitHub takes as true.
  return condition !== condition.trim() || Boolean(evaluate(condition, scope));
}

const trees = new Map<string, Expr>();

function run(source: string, scope: Scope): data.ExpressionData {
  const tree = trees.get(source) ?? new Parser(new Lexer(source).lex().tokens, CONTEXTS, FUNCTIONS).parse();
  trees.set(source, tree);
  return new PartialEvaluator(tree, new Context(scope)).evaluate();
}

class Context extends data.Dictionary {
  private readonly rest: unknown;

  constructor({ [REST]: rest, ...known }: Table) {
    super(...Object.entries(known).map(([key, value]) => ({ key, value: dataOf(value) })));
    this.rest = rest;
  }

  override get(key: string): data.ExpressionData | undefined {
    return super.get(key) ?? (typeof this.rest === "string" ? dataOf(unknown(this.rest + key)) : undefined);
  }
}

const converted = new WeakMap<object, data.ExpressionData>();

function dataOf(value: unknown): data.ExpressionData {
  if (Array.isArray(value)) return new data.Array(...value.map(dataOf));
  if (!isRecord(value)) return data.reviver("", value ?? null);
  const context = converted.get(value) ?? new Context(value);
  converted.set(value, context);
  return context;
}

type Value = data.ExpressionData;
const isOpen = (value: Value): boolean => isUnknown(value.coerceString());
/** A literal carries a token, which evaluating it never reads. */
const ANY_TOKEN = new Lexer("").lex().tokens[0] as Literal["token"];
const UNDECIDED = new data.StringData(unknown("?"));

/** Evaluates each operand once, and hands the operator to GitHub's evaluator when they are all known. */
class PartialEvaluator extends Evaluator {
  private operand(expression: Expr): Literal {
    return new Literal(expression.accept<Value>(this), ANY_TOKEN);
  }

  override visitUnary(node: Unary): Value {
    const expr = this.operand(node.expr);
    return isOpen(expr.literal) ? UNDECIDED : super.visitUnary(new Unary(node.operator, expr));
  }

  override visitBinary(node: Binary): Value {
    const [left, right] = [this.operand(node.left), this.operand(node.right)];
    const same = left.literal.coerceString() === right.literal.coerceString() && left.literal !== UNDECIDED;
    if (!same && (isOpen(left.literal) || isOpen(right.literal))) return UNDECIDED;
    return super.visitBinary(new Binary(left, node.operator, right));
  }

  /** `unknown || 'a'` and `unknown && 'a'` both give `a`: the first is a default, and the second a condition. */
  override visitLogical({ operator, args }: Logical): Value {
    const isOr = operator.lexeme === "||";
    let open: Value | undefined;
    let last: Value = UNDECIDED;
    for (const arg of args) {
      last = arg.accept<Value>(this);
      if (isOpen(last)) open ??= last;
      else if (truthy(last) === isOr) return last;
    }
    return open && (isOr || last.kind === data.Kind.Boolean) ? open : last;
  }

  override visitIndexAccess(node: IndexAccess): Value {
    const expr = this.operand(node.expr);
    if (!isOpen(expr.literal)) return super.visitIndexAccess(new IndexAccess(expr, node.index));
    const key = node.index instanceof Literal ? node.index.literal.coerceString() : "?";
    return dataOf(expr.literal.coerceString().replace(MARK, (_, name: string) => unknown(`${name}.${key}`)));
  }

  override visitFunctionCall(node: FunctionCall): Value {
    const name = node.functionName.lexeme.toLowerCase();
    if (name in STATUS) return dataOf(STATUS[name]);
    const args = node.args.map((arg) => this.operand(arg));
    const isPartial = ({ literal }: Literal): boolean =>
      isOpen(literal) || (literal instanceof Context && literal.get(REST) !== undefined);
    if (name === "hashfiles" || (name !== "format" && args.some(isPartial))) return UNDECIDED;
    const [pattern = "", ...texts] = args.map(({ literal }) => literal.coerceString());
    if (name === "format" && pattern.split("{").length * texts.join("").length > MAX_TEXT)
      throw new RangeError("An expression gives too much text");
    try {
      return super.visitFunctionCall(new FunctionCall(node.functionName, args));
    } catch {
      // Such as fromJSON() of a value that an event would have supplied.
      return UNDECIDED;
    }
  }
}
