// Reads `wld.metricsExporter`. No code of the package is loaded.
import { readFile, realpath, stat } from 'node:fs/promises'
import { isAbsolute, join, relative, resolve } from 'node:path'
import * as v from 'valibot'
import { Failure } from '../../protocol/errors.ts'
import type { ExporterHints } from '../../protocol/exporters/console.ts'
import type { CredentialField } from '../../protocol/exporters/contract.ts'
import { isInside } from './archive.ts'

export interface Declaration {
  id: string
  version: string
  /** The path is relative to the package, with links resolved. */
  entry: string
  credentials: CredentialField[]
  hints: ExporterHints
}

const text = v.pipe(v.string('must be a string'), v.regex(/\S/, 'must not be blank'))

const Credential = v.object(
  {
    key: v.pipe(
      v.string('must be a string'),
      v.regex(/^[A-Za-z][A-Za-z0-9_]{0,63}$/, 'must be a letter, then up to 63 letters, digits or underscores'),
    ),
    label: v.pipe(text, v.maxLength(64, 'must be at most 64 characters long')),
    secret: v.boolean('must be true or false'),
  },
  'must be an object',
)

const Exporter = v.object(
  {
    contract: v.literal(1, 'must be the number 1'),
    id: text,
    entry: v.pipe(
      text,
      v.check((path) => !isAbsolute(path), 'must be a relative path'),
    ),
    credentials: v.optional(
      v.pipe(
        v.array(Credential, 'must be an array'),
        v.maxLength(8, 'must have at most 8 items'),
        v.check((all) => new Set(all.map(({ key }) => key)).size === all.length, 'must not have a key twice'),
      ),
      [],
    ),
  },
  'must be an object',
)

const sentence = v.pipe(text, v.regex(/^[^\p{Cc}\p{Surrogate}]{1,300}$/u, 'must be one line of at most 300 characters'))

const Hints = v.object(
  {
    summary: v.optional(sentence),
    endpoint: v.optional(sentence),
    externalProject: v.optional(sentence),
    apiPath: v.optional(v.pipe(text, v.regex(/^(?:\/[\w.~-]+)+$/, 'must be a path such as /api'))),
    credentialsAreOptional: v.optional(v.boolean('must be true or false')),
    codes: v.optional(v.record(sentence, sentence, 'must be an object')),
  },
  'must be an object',
)

const Manifest = v.object(
  {
    version: v.fallback(v.string(), ''),
    wld: v.optional(v.object({ metricsExporter: Exporter }, 'must be an object'), {} as never),
    planhouse: v.optional(Hints, {}),
    pi: v.fallback(v.object({ extensions: v.array(v.string()) }), { extensions: ['extensions'] }),
  },
  'must be an object',
)

const broken = (problem: string): Failure => new Failure('bad_package', `This is no exporter package: ${problem}.`)

/** `root` is a real path. */
export async function readDeclaration(root: string): Promise<Declaration> {
  const manifest = v.safeParse(Manifest, await readManifest(root), { abortEarly: true })
  if (!manifest.success) {
    const [issue] = manifest.issues
    const problem = issue.input === undefined ? 'is missing' : issue.message
    throw broken(`${v.getDotPath(issue) ?? 'the top level'} in package.json ${problem}`)
  }
  const { version, wld, planhouse: hints, pi } = manifest.output
  const { id, entry, credentials } = wld.metricsExporter
  const badEntry = (problem: string): Failure => broken(`wld.metricsExporter.entry (${entry}) ${problem}`)
  const path = await realpath(resolve(root, entry)).catch(() => {
    throw badEntry('does not exist')
  })
  if (!isInside(root, path)) throw badEntry('is outside the package')
  if (!(await stat(path)).isFile()) throw badEntry('is not a regular file')
  for (const extension of pi.extensions) {
    if (await isExtension(path, resolve(root, extension))) throw badEntry('is also a Pi extension')
  }
  return { id, version, entry: relative(root, path), credentials, hints }
}

async function readManifest(root: string): Promise<unknown> {
  const bytes = await readFile(join(root, 'package.json')).catch(() => {
    throw broken('it has no package.json')
  })
  try {
    return JSON.parse(new TextDecoder().decode(bytes))
  } catch {
    throw broken('its package.json is not JSON')
  }
}

/** In a folder of extensions, each script is one, and so is the index of each folder below. */
async function isExtension(entry: string, listed: string): Promise<boolean> {
  const real = await realpath(listed).catch(() => listed)
  return real === entry || (isInside(real, entry) && /^(?:[^/]+|[^/]+\/index)\.[jt]s$/.test(relative(real, entry)))
}
