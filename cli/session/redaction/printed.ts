import { secrecyOf } from './names.ts'
import { isOrdinary } from './values.ts'

const secretPrinter =
  /\b(?:auth (?:token|print-\w+-token)|get-login-password|op read|pass show|find-\w+-password|kv get -field|secrets versions access|openssl rand)\b/
const printer =
  /\b(?:printenv|echo|printf|cat|configure get|config get|jq -r|grep(?=[^\n|]{1,200}\| ?(?:cut|awk))) ([^\n|;&>]{1,200})/g
// More than this is a listing, which the other rules read.
const maxLines = 20

/** Whether the output of a command, such as `printenv API_TOKEN`, is a secret with nothing beside it to tell. */
export function printsSecret(command: string): boolean {
  if (secretPrinter.test(command)) return true
  return [...command.matchAll(printer)].some(([whole, operands = '']) => {
    const names = /^(?:echo|printf)/.test(whole) ? operands.match(/\$\{?\w+/g) : operands.match(/[^\s"']+/g)
    return names?.some(namesSecret)
  })
}

/** Whether a variable or a file, such as `/run/secrets/db_password`, is named for a secret. */
export function namesSecret(name: string): boolean {
  const secrecy = secrecyOf(name.replace(/\.txt$/, ''))
  return secrecy === 'password' || secrecy === 'secret' || (secrecy === 'hint' && /^[${A-Z\d_]+$/.test(name))
}

/** The lines of such output that can be the secret. */
export function printedSecrets(output: string): string[] {
  const lines = output.trim().split('\n', maxLines + 1)
  if (lines.length > maxLines) return []
  // Errors come as sentences, with a colon. Some tools put a number before each line.
  const values = lines.map((line) => line.replace(/^ {0,8}\d{1,2}[\t→]/, '').trim())
  return values.filter((line) => !isOrdinary(line) && (lines.length === 1 ? !/: |^\(/.test(line) : !/\s/.test(line)))
}
