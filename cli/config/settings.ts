import { isIP } from 'node:net'
import * as v from 'valibot'
import { isWildcard, normalizeServerUrl } from '../../protocol/plans/link.ts'
import { isExposed } from '../../protocol/team/exposure.ts'
import { calendarOf } from '../../protocol/usage/dates.ts'

export interface Setting<T> {
  description: string
  schema: v.GenericSchema<unknown, T>
  /** Turns the text of a variable or flag into what the schema takes. */
  fromText(text: string): unknown
  default: T
  /** Variables of RunWield's Plan Server that mean the same. The first that is set counts. */
  aliases?: string[]
  /** The setting's variable, where that is not PLANHOUSE_ followed by the key. */
  variable?: string
  /** A secret is masked wherever it is shown. Its variable with _FILE at the end names a file that holds it. */
  secret?: boolean
  /** Whether the setting changes only at a restart, and not at a reload. */
  needsRestart?: boolean
}

type Kind<T> = Pick<Setting<T>, 'schema' | 'fromText'>

const mebibyte = 1024 * 1024
const switchWords = new Map(Object.entries({ true: true, 1: true, false: false, 0: false }))

function wholeNumber(min: number, max: number): Kind<number> {
  const message = `must be a whole number from ${min} to ${max}`
  return {
    schema: v.pipe(v.number(message), v.integer(message), v.minValue(min, message), v.maxValue(max, message)),
    fromText: (text) => (/^\d+$/.test(text) ? Number(text) : text),
  }
}

function text(message: string, isValid: (value: string) => boolean): Kind<string> {
  return { schema: v.pipe(v.string(message), v.check(isValid, message)), fromText: (value) => value }
}

function oneOf<const T extends string>(...choices: T[]): Kind<T> {
  return {
    schema: v.picklist(choices, `must be one of ${choices.join(', ')}`),
    fromText: (value) => value.toLowerCase(),
  }
}

function isNetwork(value: string): boolean {
  const [, address = '', bits = '0'] = /^([\da-f.:]+)(?:\/(\d+))?$/i.exec(value) ?? []
  const family = isIP(address)
  return /^(private|loopback|anywhere|none)$/.test(value) || (family > 0 && Number(bits) <= (family === 4 ? 32 : 128))
}

const listOf = (message: string, isValid: (item: string) => boolean): Kind<string[]> => ({
  schema: v.pipe(
    v.union([v.array(v.string()), v.string()], message),
    v.transform((value) =>
      [value].flat().flatMap((item) =>
        item
          .toLowerCase()
          .split(/[\s,]+/)
          .filter(Boolean),
      ),
    ),
    v.check((list) => list.every(isValid), message),
  ),
  fromText: (value) => value,
})

const networks = listOf(
  'must list CIDRs such as 10.0.0.0/8, addresses, or private, loopback, anywhere or none',
  isNetwork,
)

function isTimeZone(value: string): boolean {
  try {
    return Boolean(calendarOf(value))
  } catch {
    return false
  }
}

function isPublicUrl(value: string): boolean {
  const url = normalizeServerUrl(value)
  return !!url && /^[\w.~/-]*$/.test(new URL(url).pathname) && !isWildcard(new URL(url).hostname)
}

const setting = <T>(declaration: Setting<T>): Setting<T> => declaration

/** Declares every setting once. The JSON Schema, the reference page and `config get` come from here. */
export const settings = {
  host: setting({
    ...text('must be a host name or an IP address', (value) => isIP(value) > 0 || /^[\w.-]+$/.test(value)),
    description: 'The address to listen on. In the image the default is 0.0.0.0.',
    default: '127.0.0.1',
    aliases: ['RUNWIELD_REMOTE_HOST', 'HOST'],
    needsRestart: true,
  }),
  port: setting({
    ...wholeNumber(1, 65535),
    description: 'The port to listen on.',
    default: 8080,
    aliases: ['RUNWIELD_REMOTE_PORT', 'PORT'],
    needsRestart: true,
  }),
  publicUrl: setting<string | undefined>({
    ...text('must be the http(s) URL that people open, with no query, fragment or password', isPublicUrl),
    description:
      'The URL that people open. It may have a path, which a proxy may strip or keep. Unset, it is made from host and port.',
    default: undefined,
    needsRestart: true,
  }),
  databaseUrl: setting<string | undefined>({
    ...text('must be a URL such as postgres://user:password@host/database', (value) =>
      /^postgres(ql)?:\/\//.test(value),
    ),
    description: 'A PostgreSQL server, 15 or later. Unset, Planhouse runs its own.',
    default: undefined,
    variable: 'DATABASE_URL',
    secret: true,
    needsRestart: true,
  }),
  retentionDays: setting({
    ...wholeNumber(0, 3650),
    description: 'Deletes a space this many days after its last write. 0 keeps spaces.',
    default: 0,
    aliases: ['RUNWIELD_REMOTE_RETENTION_DAYS'],
  }),
  maxRequestBytes: setting({
    ...wholeNumber(1024, 100 * mebibyte),
    description: 'The largest request body. Encryption adds a third to a Plan.',
    default: 5 * mebibyte,
    aliases: ['RUNWIELD_REMOTE_MAX_REQUEST_BYTES'],
  }),
  createFrom: setting({
    ...networks,
    description:
      'The networks that may create spaces. A connected laptop always may, and for 24 hours so may the address that it called from.',
    default: ['private'],
  }),
  requireSignIn: setting({
    schema: v.boolean('must be true or false'),
    fromText: (value) => switchWords.get(value.toLowerCase()) ?? value,
    description: 'Whether a reviewer link also needs a sign-in or a connected laptop.',
    default: false,
  }),
  trustedProxies: setting({
    ...networks,
    description: 'The networks whose X-Forwarded-For header counts.',
    default: ['private'],
  }),
  writesPerMinute: setting({
    ...wholeNumber(1, 1_000_000_000),
    description: 'Plan writes a minute from one address, counted by each server.',
    default: 600,
  }),
  maxRevisionsPerSpace: setting({
    ...wholeNumber(1, 1_000_000_000),
    description: 'The most revisions that a space may hold.',
    default: 1000,
  }),
  maxCommentsPerSpace: setting({
    ...wholeNumber(1, 1_000_000_000),
    description: 'The most comments that a space may hold.',
    default: 10_000,
  }),
  maxSpaceBytes: setting({
    ...wholeNumber(1024, Number.MAX_SAFE_INTEGER),
    description: 'The most bytes that a space may hold.',
    default: 256 * mebibyte,
  }),
  maxTotalBytes: setting({
    ...wholeNumber(1024, Number.MAX_SAFE_INTEGER),
    description: 'The most bytes that all spaces may hold together.',
    default: 5 * 1024 * mebibyte,
  }),
  exportHttpHosts: setting({
    ...listOf('must list hosts such as langfuse-web or 10.0.0.5:3000', (host) =>
      /^(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?$/.test(host),
    ),
    description:
      'The hosts that a destination may reach over plain HTTP, such as a Langfuse on the same private network.',
    default: [],
  }),
  timeZone: setting<string | undefined>({
    ...text('must be an IANA time zone such as Europe/Berlin', isTimeZone),
    description: "The team's time zone, for budgets, digests and daily backups. Unset, it is the machine's.",
    default: undefined,
  }),
  backupFolder: setting<string | undefined>({
    ...text('must be a path', (value) => value !== ''),
    description: 'Turns on daily backups into this folder, which should be on another disk.',
    default: undefined,
  }),
  backupsKept: setting({
    ...wholeNumber(1, 3650),
    description: 'How many daily backups are kept.',
    default: 14,
  }),
  oidcIssuer: setting<string | undefined>({
    ...text(
      'must be an https URL such as https://accounts.google.com',
      (value) => /^https?:\/\/[^@?#]+$/.test(value) && URL.canParse(value) && !isExposed(value),
    ),
    description:
      'The OpenID Connect provider that people sign in with. Its redirect URI is the public URL plus /sign-in.',
    default: undefined,
  }),
  oidcClientId: setting<string | undefined>({
    ...text('must not be empty', Boolean),
    description: "This server's client id at that provider.",
    default: undefined,
  }),
  oidcClientSecret: setting<string | undefined>({
    ...text('must not be empty', Boolean),
    description: "That client's secret.",
    default: undefined,
    secret: true,
  }),
  oidcDomains: setting({
    ...listOf('must list domains such as example.com', (domain) => /^[a-z\d-]+(\.[a-z\d-]+)+$/.test(domain)),
    description: 'Anyone with a verified email at exactly one of these domains may join as a member.',
    default: [],
  }),
  oidcGroups: setting({
    schema: v.array(v.string(), 'must be a list of group names'),
    // A group's name may have spaces, and its letter case counts.
    fromText: (value) =>
      value
        .split(',')
        .map((group) => group.trim())
        .filter(Boolean),
    description: 'Anyone in one of these groups may join as a member. In a variable, commas separate them.',
    default: [],
  }),
  oidcGroupsClaim: setting({
    ...text('must not be empty', Boolean),
    description: "The claim in which the provider lists a person's groups.",
    default: 'groups',
  }),
  sidecarKeyFile: setting<string | undefined>({
    ...text('must be a path', (value) => value !== ''),
    description:
      "The sidecar's private key, which all sidecars share. Unset, it is sidecar-key.json in PLANHOUSE_HOME.",
    default: undefined,
    needsRestart: true,
  }),
  metricsToken: setting<string | undefined>({
    ...text('must be at least 16 characters without spaces, such as "openssl rand -hex 16" prints', (value) =>
      /^[!-~]{16,}$/.test(value),
    ),
    description: 'Turns on /metrics, for callers that send it as a bearer token.',
    default: undefined,
    secret: true,
    needsRestart: true,
  }),
  logLevel: setting({
    ...oneOf('debug', 'info', 'warn', 'error'),
    description: "How much to log. debug adds each request and PostgreSQL's own log.",
    default: 'info',
  }),
  logFormat: setting({
    ...oneOf('auto', 'json', 'pretty'),
    description: 'auto is pretty on a terminal and JSON elsewhere.',
    default: 'auto',
    needsRestart: true,
  }),
}

export type SettingKey = keyof typeof settings
export type Settings = { [Key in SettingKey]: (typeof settings)[Key]['default'] }

export const settingKeys = Object.keys(settings) as SettingKey[]

export function variableOf(key: SettingKey): string {
  return settings[key].variable ?? `PLANHOUSE_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`
}
