import { isImage } from '../../../protocol/session/content.ts'
import { blocksOf, type Fields, fieldsOf, isFields } from '../../../protocol/session/fields.ts'
import { assignments } from './assignments.ts'
import type { Finding, Rule } from './finding.ts'
import { jsonWebTokens, linkSecrets, passwordArguments, providerKeys, urlSecrets } from './formats.ts'
import { authorizationHeaders, cookieHeaders } from './headers.ts'
import { secrecyOf } from './names.ts'
import { namesSecret, printedSecrets, printsSecret } from './printed.ts'
import { privateKeys } from './private-keys.ts'
import { secretlint } from './secretlint.ts'
import { isSecret } from './values.ts'

const rules: Rule[] = [
  privateKeys,
  providerKeys,
  jsonWebTokens,
  linkSecrets,
  urlSecrets,
  authorizationHeaders,
  cookieHeaders,
  passwordArguments,
  assignments,
]

/** Colour codes can stand in the middle of a secret or its name, as `grep --color` puts them. */
export function withoutColours(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: it is the escape character that is looked for
  return text.replace(/\u001b\[[\d;?]{0,40}[A-Za-z]/g, '')
}

/** Whether a text is a secret because of the key that it has in an object. */
export function isSecretField(key: string, text: string): boolean {
  const secrecy = secrecyOf(key)
  return secrecy !== undefined && isSecret(text, secrecy)
}

/** Reports the secrets in every string and key of a JSON value, shown or not: one may stand bare where it is shown. */
export function scan(document: unknown, report: (finding: Finding) => void): void {
  const lint = secretlint(report)
  const seen = new Set<string>()
  const scanText = (text: string): void => {
    // Most strings are keys, types and names, which come again and again.
    if (seen.has(text)) return
    if (text.length < 64 && seen.size < 100_000) seen.add(text)
    for (const rule of rules) rule(text, report)
    lint.scan(text)
  }
  const scanField = (key: string, text: string): void => {
    const isHeader = /^(?:proxy-|set-)?(?:authorization|cookie)$/i.test(key)
    scanText(isHeader ? `${key}: ${text}` : text)
    if (isSecretField(key, text)) report({ label: key, value: text })
  }
  const secretCalls = new Set<unknown>()
  // A stack and not recursion, because a file can nest to any depth. It is walked in order, so calls precede results.
  const stack: [key: string, value: unknown][] = [['', document]]
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [key, value] = next
    if (typeof value === 'string') scanField(key, withoutColours(value))
    else if (typeof value === 'number' && isSecretField(key, `${value}`)) report({ label: key, value: `${value}` })
    else if (Array.isArray(value)) {
      if (isCommandLine(value)) passwordArguments(value.join(' '), report)
      for (let index = value.length - 1; index >= 0; index--)
        stack.push([nameInList(value, index) ?? key, value[index]])
    } else if (isFields(value)) {
      for (const secret of secretsPrintedIn(value, secretCalls)) report({ label: 'printed secret', value: secret })
      for (const [name, each] of Object.entries(value).reverse()) {
        scanText(withoutColours(name))
        if (isImage(value) && (name === 'data' || name === 'source')) continue
        if (typeof each === 'string' && /^(?:secrets|credentials|cookies)$/i.test(key) && isSecret(each, 'hint'))
          report({ label: key, value: each })
        stack.push([nameInObject(value, name, key), each])
      }
    }
  }
  lint.finish()
}

function isCommandLine(list: unknown[]): boolean {
  return list.length < 100 && list.every((word) => typeof word === 'string')
}

/** What a field stands for, as in `{name: "TOKEN", value: "…"}`, `password: {value: "…"}` or `{user, pass}`. */
function nameInObject(fields: Fields, name: string, outerName: string): string {
  if (name === 'pass' && (fields.user ?? fields.username)) return 'password'
  if (!/^(?:parameter)?value$/i.test(name)) return name
  const paired = fields.name ?? fields.key ?? fields.Name ?? fields.Key ?? fields.ParameterKey
  return typeof paired === 'string' ? paired : outerName
}

const isName = (value: unknown): boolean => typeof value === 'string' && /^[A-Z_]+$/.test(value)

/** The name that the element before gives to a value, as in `["Cookie", "…"]` or `["login", "--password", "…"]`. */
function nameInList(list: unknown[], index: number): string | undefined {
  const name = list[index - 1]
  if (typeof name !== 'string') return undefined
  const isPair = list.length === 2 && (/^(?:authorization|cookie|x-)/i.test(name) || isName(name))
  // Two names, as in a list of the variables that a command needs, are no pair.
  return name.startsWith('--') || (isPair && !isName(list[index])) ? name : undefined
}

/** Takes a shell command, a call or a result. It notes the calls whose result will be a secret. */
function secretsPrintedIn(fields: Fields, secretCalls: Set<unknown>): string[] {
  const { command, path } = fieldsOf(fields.arguments ?? fields.input ?? fields)
  const isRead = fields.name === 'read' && typeof path === 'string' && namesSecret(path)
  const isPrinter = isRead || (typeof command === 'string' && printsSecret(command))
  if (isPrinter && typeof fields.id === 'string') secretCalls.add(fields.id)
  const isResult = secretCalls.has(fields.toolCallId ?? fields.tool_use_id)
  const blocks = blocksOf(isPrinter ? fields.output : isResult && fields.content)
  return blocks.flatMap(({ text }) => (typeof text === 'string' ? printedSecrets(withoutColours(text)) : []))
}
