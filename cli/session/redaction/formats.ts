// Secrets that are known by their form.
import { type Rule, wordStart } from './finding.ts'
import { isPlaceholder, looksRandom } from './values.ts'

// Any length counts, unlike in secretlint's rules: output that was cut short still holds most of a key.
const prefixes = [
  '[sr]k_(?:live|test)_|whsec_|sk-|gsk_|xai-|pplx-|hf_|r8_',
  'gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|glsa_|pypi-|dckr_pat_|do[opr]_v1_|hvs\\.|sbp_|tskey-|ATATT|AGE-SECRET-KEY-',
  'xox[a-z][.-]|xapp-|AIza|ya29\\.|GOCSPX-',
]
const providerKey = new RegExp(
  String.raw`${wordStart}(?:(?:${prefixes.join('|')})([\w-]{8}[\w-]*)|A[KS]IA[A-Z\d]{12}[A-Z\d]*)`,
  'g',
)

export const providerKeys: Rule = (text, report) => {
  for (const [value, body] of text.matchAll(providerKey)) {
    // `sk-learn-pipeline` and `hf_hub_download` are words.
    const isWords = body?.split(/[_-]/, 9).every((word) => /^[a-z]{0,14}$/.test(word))
    if (!isWords || /^(?:sk-(?:lf|ant|proj)-|gh._|github_pat_|xox)/.test(value))
      report({ label: 'provider key', value })
  }
}

export const jsonWebTokens: Rule = (text, report) => {
  for (const [value, payload, signature] of text.matchAll(/eyJ[\w-]{7}[\w-]*(?:\.([\w-]*)(?:\.([\w-]*)){0,3})?/g)) {
    if (signature === undefined && !payload?.startsWith('eyJ')) continue
    report({ label: 'JWT', value })
    if (signature && signature.length >= 16) report({ label: 'JWT', value: signature })
  }
}

const urlLogin =
  /(:\\{0,3}\/\\{0,3}\/)(?:([^\s/:"'<>]{0,128}):([^\s/"<>]{1,2048}|(?!\d{1,5}\/)[^\s@"'<>:]{1,128})|([\w-]{20,256}))@(?=[\w[${/])/g
const goLogin = /\w:([^\s:"'`]{1,128})@tcp\(/g
const webhook =
  /(hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/|api\.telegram\.org\/bot)([\w/:-]{16}[\w/:-]*)/g

export const urlSecrets: Rule = (text, report) => {
  for (const [, slashes, user, password, token] of text.matchAll(urlLogin)) {
    if (password && !isPlaceholder(password))
      report({ label: 'URL password', value: password, lead: `${slashes}${user}:` })
    // Here, what looks like a commit hash or a UUID is a token too.
    const name = token ?? user ?? ''
    if (looksRandom(name) || /^[\da-f-]{32,}$/.test(name)) report({ label: 'URL password', value: name })
  }
  for (const [, value = ''] of text.includes('@tcp(') ? text.matchAll(goLogin) : []) {
    if (!isPlaceholder(value)) report({ label: 'URL password', value, lead: ':' })
  }
  for (const [, lead, value = ''] of text.matchAll(webhook)) report({ label: 'webhook', value, lead })
}

const linkSecret = /(?:(?:#|%23)(?:key|cap|token)|(?:&|&amp;|%26|\\u0026)cap)\\?(?:=|%3D)([\w\\-]{16}[\w\\-]*)/gi

/** The links of Plans and Sessions, and Planhouse's sign-in and invite links, also as chat apps escape them. */
export const linkSecrets: Rule = (text, report) => {
  for (const [, escaped = ''] of text.matchAll(linkSecret)) {
    const value = escaped.split(/\\(?![_-])/, 1)[0] ?? ''
    if (value.length < 16) continue
    report({ label: 'link secret', value })
    report({ label: 'link secret', value: value.replaceAll('\\', '') })
  }
}

// The options between a command and its password, also on lines that a backslash continues.
const options = String.raw`(?:[^\n]|(?<=\\)\n){0,200}?`
const leads = [
  String.raw`\b(?:mysql|mysqldump|mariadb)\b${options} -p`,
  String.raw`(?:\bsshpass|\b(?:docker|podman) login${options}) -p ?`,
  String.raw`\bhtpasswd -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} \S{1,200} [\w.@-]{1,80} `,
  // A line of .pgpass.
  String.raw`:(?:5432|5433|6432|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:`,
  String.raw`\bredis-cli${options} -a `,
  String.raw`\bcurl\b${options} (?:-u ?|--user[ =])["']?[^\s:]{0,80}:`,
  String.raw`\becho (?=\S{1,200} \|[^\n|]{1,200} --password-stdin)`,
  String.raw`\b(?:IDENTIFIED BY|PASSWORD) (?=')`,
  String.raw`\bauth=\([^\s,]{1,80}, ?(?=["'])`,
]
const passwordArgument = new RegExp(
  String.raw`(?:${leads.join('|')})(?:'([^'\n]{1,200})'|"([^"\n]{1,200})"|([^\s"'\`\\]+))`,
  'g',
)

export const passwordArguments: Rule = (text, report) => {
  for (const [whole, single, double, bare] of text.matchAll(passwordArgument)) {
    const value = single ?? double ?? bare ?? ''
    const lead = whole.slice(0, -value.length - (bare ? 0 : 1))
    if (!isPlaceholder(value)) report({ label: 'password in a command', value, lead })
  }
}
