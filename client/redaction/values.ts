// Judges a value by its looks alone.

/**
 * How unusual a value is. A `plain` one is a word, a phrase or a short number, a `mixed` one is such as `hunter22`, and
 * a `generated` one looks random. `none` is a placeholder, a path, a message or the like, and is never a secret.
 */
export const grades = { none: 0, plain: 1, mixed: 2, generated: 3 } as const
export type Grade = keyof typeof grades

// Each group is a letter, then the letters that follow it in 98% of the pairs in English and in identifiers.
const usualPairs =
  `abcdfgiklmnprstuvwxy baeijlorstuy cacehiklorstuy dabdeiloprsuy eabcdefghijlmnopqrstuvwxy faefilorstuy
  gaeghilnorsu haeimortu iabcdefgklmnoprstvxz jeosw keins labdefilostuvy mabeilmnopsu nacdefgiklnopstuvy
  oabcdefgiklmnoprstuvwxy padehiloprstu qul racdefgiklmnoprstuvwy sacefhiklmnopstuwy tacdefghilmoprstuwy
  uabcdefgilmnprst vaeio waehinors xaceipty yeilmnopstw zaei`.split(/\s+/)
const rarePair = usualPairs.map(
  (group) => `[${group[0]}${group[0]?.toUpperCase()}](?![${group.slice(1)}${group.slice(1).toUpperCase()}])`,
)
const oddPair = new RegExp(
  String.raw`[a-z](?=[A-Z](?![a-z]{2}))|[A-Za-z](?=\d)|\d(?=[A-Za-z])|(?:${rarePair.join('|')})(?=[a-z]|(?<=[A-Z])[A-Z])`,
  'g',
)
const oddSymbol = /[#%^~]|\w[!@$]|[*?<&+;|\\]\w|[)\]}>]\w|[([{<][*?>%^]|\([\]}]|\[[)}]|[*?][*?<[(]/g
const oddCase = /[a-z][A-Z]{2}[a-z]|[A-Z][a-z][A-Z]|[A-Z]{2}[a-z][A-Z]?/g
const algorithm = /pbkdf2?|hkdf|(?:sha|aes|hs)-?\d{3}|hmac|oauth2|base64|pkcs\d|MD5|CBC|GCM/gi
// A call, a Markdown link or a regular expression.
const code =
  /[a-z]\]\([a-z]{4}|^\/[(^[].*\\|[a-z]{3}\(['"]|\.[a-z]{3}\w*\(|\(\?:|\{\d(?:,\d*)?\}|\[\^\\|\[(?:a-z|A-Z|0-9)/
const located =
  /^(?:\w+:\/\/|data:|sha\d+[-:]|[~.]{0,2}\/[a-z_.-]{2,}\/|[\w.+-]+@[a-z\d-]+\.[a-z]{2}|[a-z-]+\/[a-z-]+@)|^[\w@./-]+\.(?:[cm]?[jt]sx?|json|ya?ml|toml|txt|md|html|css|png|svg|pem|key|crt|env|sh|py|rb|go|rs|log|conf)$/
const uuid = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i

const countOf = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0

/** Whether neighbouring characters differ as often as a generator makes them. Commit hashes and UUIDs do not count. */
export function isGenerated(value: string): boolean {
  const sample = value.slice(0, 64)
  if (/^[\da-f]+$/i.test(sample))
    return value.length >= 16 && value.length !== 40 && /\d/.test(sample) && /\D/.test(sample)
  if (
    value.length < 8 ||
    /\s/.test(sample) ||
    located.test(value.slice(0, 256)) ||
    uuid.test(sample) ||
    code.test(sample)
  )
    return false
  const rest = sample.replace(algorithm, '')
  const [odd, symbols] = [countOf(rest, oddPair) + countOf(rest, oddCase) / 2, countOf(rest, oddSymbol)]
  const pairs = countOf(sample, /[A-Za-z\d](?=[A-Za-z\d])/g)
  return odd >= 2 && odd + symbols >= 4 && odd + symbols >= 0.4 * (pairs + symbols)
}

/** Whether a value has the form of a hash or a UUID, which ids and secrets share. */
export function isHash(value: string): boolean {
  return /^[\da-f]{12}[\da-f]*$/i.test(value) || (value.length === 36 && uuid.test(value))
}

const neverSecret = [
  located,
  // Variables and templates: `$TOKEN`, `$db_pass`, `${…}`, `$(…)`, `{{ … }}`, `{name}`, `%NAME%`, `%s`.
  /^\$(?:[A-Z_][A-Z_\d]*|[a-z]*_[a-z_]*|[a-z]{1,5}|[a-z]{0,3}(?:pass[a-z]*|secret|token|key)|[a-z]{2,}(?:[A-Z][a-z]{2,})+|\d)$/,
  /[$#]\{[\w.]{2,}[}:([ ]|^\$(?:\{\{|\([a-z-]+(?:[ )]|$)|\{\w\})|^\{\{[ .a-z]|^\{[\w.]*\}$|^%(?:\w+%|\(\w+\)s|[sdvr](?::%s)?)$/,
  // Placeholders and masks: `<your token>`, `YOUR_API_KEY`, `***`, `sk-...`, and what was already redacted.
  /^<[A-Za-z][a-z_ -]*>?$|^<[A-Z_ -]+>$|^(?:your|YOUR)[_ -]|^[x\W_]*$|^.{1,2}$|^["'`][,)\]}]|[*•]{4}|[xX]{6}|\.\.\.$|…|^\W?(?:[Rr]edacted|REDACTED|hidden|sensitive)\W?$/,
  // Routes, colours, versions, dates, durations, small numbers and rules of validation.
  /^[~.]{0,2}\/[a-z][a-z\d_./:-]*$|^#[\da-f]{6}$|^[~^>=v]*\d{1,2}\.\d{1,2}\.\d{1,3}(?:-[a-z]+[.\d]*)?$|^\d{4}-\d\d-\d\d$|^-?\d{1,3}[a-z]{0,2}$/,
  /^(?:required|nullable|sometimes|string)[|,]/,
  // Words that set or describe something.
  /^(?:true|false|null|undefined|none|nil|yes|no|on|off|required|optional|password|pass|token|value|latest|include|omit|bearer|basic|oauth2?|base64|utf-?8|(?:scram-)?(?:sha|aes|[hre]s)-?\d+(?:-[a-z]+)?|(?:string|text|varchar)(?:\(\d+\))?)$/i,
  // A message, which has a common word or speaks of the secret.
  /^(?=\S+ ).*\b(?:an?|the|of|to|for|i[fnst]|as|or|and|not?|be|must|with|from|your?|please|invalid|missing|enter|passwords?|tokens?|keys?|secrets?)\b/i,
]

export function gradeOf(value: string): Grade {
  if (isGenerated(value)) return 'generated'
  if (value.length < 256 && neverSecret.some((pattern) => pattern.test(value))) return 'none'
  if (isHash(value)) return 'mixed'
  if (value.length < 6 || /[^!-~]|^\d{1,9}$/.test(value)) return 'plain'
  // A small number among words, as in `us-east-1`, is no mixture.
  const isWords = /^[a-z]+(?:[_.:/-]+(?:[a-z]+\d?|\d{1,2})){1,20}$/i.test(value)
  const isMixed = /\d|[a-z][!@#$%^&*?]+[a-z]|[A-Z][a-z][A-Z].*[a-z][A-Z]|[)\]}>]\w/.test(value.replace(algorithm, ''))
  return isMixed && !isWords ? 'mixed' : 'plain'
}

/** Whether a secret can be removed wherever it stands. A plain word would be taken out of prose and code. */
export function isDistinctive(value: string): boolean {
  const grade = gradeOf(value)
  const isPassphrase = value.length >= 20 && /^[a-z]+(?:[ .-][a-z]+){3,20}$/i.test(value)
  return grades[grade] >= grades.mixed || (grade === 'plain' && isPassphrase)
}
