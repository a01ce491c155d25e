import type { Finding, Rule } from './finding.ts'
import { isOrdinary, isPlaceholder, isSecret } from './values.ts'

const afterName = String.raw`(?:\\{0,3}["'\`]\]?)?[ \t]{0,8}(?:=>|[:=]|(?<=["'\`]),)[ \t]{0,40}(?:\[\s{0,40})?(?:\\{0,3}["'\`])?`
const token = String.raw`[^\s"'\`\\]+`
const authorization = new RegExp(String.raw`(authorization${afterName}([a-z][\w-]{1,24}) {1,8})(${token})`, 'gi')
const withParameters = new RegExp(
  String.raw`(authorization${afterName}[a-z][\w-]{1,24} )(\w{1,30}=\\?[\w"][^\r\n]*)`,
  'gi',
)
const bearer = /\b(bearer\s{1,16})([\w.~+/-]+=*)/gi
const knownScheme = /^(?:bearer|basic|token|bot|negotiate|ntlm|api-?key|key|dpop|ssws|oauth)$/i

export const authorizationHeaders: Rule = (text, report) => {
  const label = 'Authorization header'
  for (const [, lead, scheme = '', word = ''] of text.matchAll(authorization)) {
    const value = word.replace(/[,;.)]{1,3}$/, '')
    const isToken = isSecret(value, 'hint') || (/^[A-Z]/.test(scheme) && /^[\w+/=-]{15,}$/.test(value))
    if (knownScheme.test(scheme) ? isPlaceholder(value) : !isToken) continue
    report({ label, value, lead })
    if (scheme.toLowerCase() === 'basic') reportBasic(value, report)
  }
  for (const [, lead, value = ''] of text.matchAll(withParameters)) report({ label, value, lead })
  for (const [, lead, word = ''] of text.matchAll(bearer)) {
    const value = word.replace(/\.$/, '')
    if (value.length >= 20 || isSecret(value, 'hint')) report({ label, value, lead })
  }
}

function reportBasic(encoded: string, report: (finding: Finding) => void): void {
  const value = /^[ -9;-~]*:([ -~]+)$/.exec(Buffer.from(encoded, 'base64').toString('latin1'))?.[1]
  if (value && !isOrdinary(value)) report({ label: 'Authorization header', value })
}

// A quote ends the header unless it opens or closes a cookie's value, or the next cookie of a list follows.
const nextInList = String.raw`["'],\s{0,40}["'](?=[\w.%-]{1,80}=)`
const cookie = new RegExp(
  String.raw`((?:cookies?${afterName}|(?:--cookie|curl\b[^\n]{0,200}? -b) ["']?))([\w.%-][\w.%[\]-]{0,80}=(?:${nextInList}|"[^\s";]{1,4096}"|[^\r\n"'\`\\]){1,8192})`,
  'gi',
)
// As curl reports and saves one, and as a browser's tools list it.
const storedCookie =
  /(?:(?:Added|Replaced) cookie [^\s=]{1,80}="|\t(?:TRUE|FALSE)\t\d{1,12}\t\S{1,80}\t)([^\s"]+)|"value": ?"([^\s"]+)",\s{0,40}"domain"/g
const attribute = /^(?:path|domain|expires|max-age|samesite|priority)$/i

export const cookieHeaders: Rule = (text, report) => {
  for (const [, lead, header = ''] of text.matchAll(cookie)) {
    const values = header.split(new RegExp(`;|${nextInList}`)).flatMap((pair) => {
      const [name = '', ...rest] = pair.trim().split('=')
      const value = rest.join('=').replaceAll('"', '').split(' ')[0] ?? ''
      return attribute.test(name) || isPlaceholder(value) || value.startsWith('>') ? [] : value
    })
    if (values.length) report({ label: 'cookie', value: header, lead })
    // A short one, such as that of `theme=dark`, is a setting, and goes only with its header.
    for (const value of values) if (value.length >= 8 || isSecret(value, 'hint')) report({ label: 'cookie', value })
  }
  for (const [, saved, listed] of text.matchAll(storedCookie)) {
    const value = saved ?? listed ?? ''
    if (value.length >= 8) report({ label: 'cookie', value })
  }
}
