// Some output is secret because of where it came from: a file that is secret by nature, or a command that prints one.
import { gradeTakenBy } from './names.ts'
import type { Form } from './rules.ts'

export const envFile =
  /(?<!process|meta|\bc|Bun|Deno)\.env(?:rc)?(?![\w.-]*(?:example|sample|template|dist|defaults))(?:[.-][\w.-]{1,40})?/
const secretFile = new RegExp(
  String.raw`(?:${envFile.source}|\.key|/run/secrets/[\w.*/-]{1,200}|\.dev\.vars|\.aws/credentials|[/\s.][\w.-]{0,60}(?:password|secret|token|api[_-]?key)(?:\.txt)?(?<=[/.][\w-]+|\.txt))(?![\w./(-])`,
)
const printsNoFile =
  /^\s*(?:sudo )?(?:ls|cp|mv|rm|chmod|touch|test|\[|source|\.|stat|wc|find|curl|git(?! show| diff))\s|--env-file|>\s*\S*\.env/
const printsSecret =
  /\b(?:auth (?:token|print-\w+-token)|get-login-password|op read|pass show|find-\w+-password|kv get -field|secrets versions access|get-secret-value|get secret|openssl rand|pwgen)\b/
const printsOperand =
  /\b(?:printenv|configure get|config[: ]get|output -raw|jq -r|grep(?=.*\| ?(?:cut|awk))) (.*)|\b(?:echo|printf) [^$]*(\$.*)/

const loneValue = /^[ \t]*(?<value>\S+)$/dgm
const loneValueInFile = /^[ \t]*(?![\w.-]+=[^=\n]|[A-Z_]+=$|#.*=)(?<value>\S+)$/dgm
const setting = /^[ \t#]*(?:export )?[\w.-]+ ?=(?!=*$) ?(?<quote>["']?)(?<value>.+?)\k<quote>(?: {1,40}#.*)?$/dgm

type OutputRule = Pick<Form, 'kind' | 'pattern' | 'takes'>

/** The rules for what a tool printed. `request` is its command, or the path that it was given. */
export function rulesForOutputOf(request: string, output: string): OutputRule[] {
  const commands = request.slice(0, 4000).split(/[;\n]|&&|\|\|/)
  const readsFile = commands.some((command) => secretFile.test(command) && !printsNoFile.test(command))
  if (!readsFile && !commands.some(printsNamedSecret)) return []
  const kind = readsFile ? 'secret file' : 'printed secret'
  // The output of several commands cannot be told apart, so there a plain word may be any command's.
  const isAlone = commands.filter(Boolean).length === 1 && !output.trim().includes('\n')
  const takes = isAlone ? 'plain' : 'mixed'
  if (!readsFile) return [{ kind, pattern: loneValue, takes }]
  return [
    { kind, pattern: setting, takes: 'plain' },
    { kind, pattern: loneValueInFile, takes },
  ]
}

function printsNamedSecret(command: string): boolean {
  const [, operands, variables] = printsOperand.exec(command) ?? []
  const names = operands?.match(/[\w-]+/g) ?? variables?.match(/\$\{?\w+/g) ?? []
  return printsSecret.test(command) || names.some((name) => ['plain', 'mixed'].includes(gradeTakenBy(name) ?? ''))
}
