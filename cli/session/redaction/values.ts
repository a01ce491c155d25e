import type { Secrecy } from './names.ts'

const placeholders = [
  // `$db_pass` and `$token` are variables. `$wordfish` is a password.
  /^\$(?:[A-Z_][A-Z_\d]*|[a-z]*_[a-z_]*|[a-z]{1,5}|[a-z]{0,3}(?:pass(?:wd|word|phrase)?|secret|token|key)|\d)$|^\$[{(]|^\{\{|^#\{/,
  /^(?:<(?![^ ]*[A-Z][a-z]*\d[^ ]*$)[^<>]*>|<[A-Za-z_-]+|\{[\w.]*\}|%\w+%|%[sdvr](?::%[sdvr])?|#[\da-f]{6}|(?:[~^]|>=)?\d{1,2}\.\d{1,2}\.\d{1,3}(?:-(?:alpha|beta|rc|next)[.\d]*)?|\[REDACTED\]|\[redacted\])$/,
  /^(?:[*x•.…_-]*|true|false|null|undefined|none|nil|yes|no|on|off|required|optional)$/i,
  // A label or a message about one.
  /^(?=[A-Z][a-z]* [A-Za-z ,']+[.?!:]?$).*\b(?:[Pp]assword|[Tt]oken)s?\b/,
]

/** It stands in for a secret, as `$TOKEN`, `<password>` and `***` do, or is a colour, a version or a label. */
export function isPlaceholder(value: string): boolean {
  return value.length < 256 && placeholders.some((pattern) => pattern.test(value))
}

const ordinaryWords = new Set(
  `admin apikey bearer changeme credentials default demo dummy example guest hidden identifier invalid keyword
  localhost missing mongo mysql name options pass passwd password postgres redacted redis root secret string test
  testing text token unknown user username value`.split(/\s+/),
)

/** To remove such a value everywhere would ruin the text, and the gaps would spell it out. */
export function isOrdinary(value: string): boolean {
  const isTiny = value.length < 4 && !(value.length === 3 && /\d/.test(value) && /[a-z]/i.test(value))
  return isTiny || ordinaryWords.has(value.toLowerCase())
}

const hashOrUuid = /^(?:[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i

/** Letters and digits, as a generator mixes them. */
export function looksRandom(value: string): boolean {
  if (value.length < 20 || /[^\w+/=-]/.test(value) || hashOrUuid.test(value)) return false
  const turns = value.slice(0, 64).match(/[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0
  return turns >= Math.min(value.length, 64) / 6
}

/** Whether a literal is a secret, given the name that it has. */
export function isSecret(value: string, secrecy: Secrecy): boolean {
  if (isPlaceholder(value)) return false
  if (secrecy === 'key') return looksRandom(value)
  if (secrecy === 'password') return true
  if (secrecy === 'secret') return /[\p{L}\d]/u.test(value) && !/^\d{1,5}$/.test(value)
  const isMixed = value.length >= 7 && /\d/.test(value) && /[a-z]/i.test(value)
  return looksRandom(value) || (isMixed && !/\s|^[./~]|:\/\//.test(value))
}
