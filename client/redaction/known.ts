// The secrets that this laptop holds. They are only compared with a text, and are never stored, printed or sent.
import { readdir, readFile, stat } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import { repositoryOf } from '../plans/repository.ts'
import { scan } from './scan.ts'
import { envFile } from './sources.ts'
import { isDistinctive, isHash } from './values.ts'

type Variables = Record<string, string | undefined>

const envFileName = new RegExp(String.raw`^[\w-]*${envFile.source}$`)
const limits = { depth: 3, folders: 2000, fileBytes: 1024 * 1024 }

/** Maps each secret value in the environment, and in the `.env` files of the folders' projects, to its kind. */
export async function knownSecrets(env: Variables, folders: string[]): Promise<Map<string, string>> {
  const known = new Map<string, string>()
  const learn = (variables: Variables, isFile: boolean): void => {
    for (const [name, value = ''] of Object.entries(variables)) {
      const hits = scan(value, { name })
      // Outside a secret file, a hash with no telling name is an id, such as the commit that CI is building.
      const secrets = hits
        .filter((hit) => hit.kind || (hit.value === value && (isFile || !isHash(value))))
        .map((hit) => hit.value)
      if (isFile && value.length >= 16 && isHash(value) && !/_(?:ID|SHA|COMMIT)$/.test(name)) secrets.push(value)
      for (const secret of secrets.filter((each) => isDistinctive(each) || each.length >= 14)) {
        known.set(secret, `${name} in ${isFile ? '.env' : 'the environment'}`)
      }
    }
  }
  learn(env, false)
  for (const path of await envFilesOf(folders, env.HOME)) {
    for (const variables of await readEnvFile(path)) learn(variables, true)
  }
  return known
}

/** Looks in each folder, at the top of its repository, and a few levels below both. */
async function envFilesOf(folders: string[], home: string | undefined): Promise<string[]> {
  const starts = folders
    .filter(Boolean)
    .flatMap((folder) => [resolve(folder), repositoryOf(resolve(folder)) ?? []].flat())
  const queue = [...new Set(starts)].map((folder) => ({
    folder,
    depth: folder === home || dirname(folder) === folder ? limits.depth : 0,
  }))
  const files = new Set<string>()
  for (const { folder, depth } of queue) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name)
      const isOwnFolder = entry.isDirectory() && !/^\.|^(?:node_modules|vendor|venv)$/.test(entry.name)
      if (envFileName.test(entry.name)) files.add(path)
      else if (isOwnFolder && depth < limits.depth && queue.length < limits.folders)
        queue.push({ folder: path, depth: depth + 1 })
    }
  }
  return [...files]
}

/** A folder, a pipe or a file that this user may not read gives no variables. */
async function readEnvFile(path: string): Promise<Variables[]> {
  const status = await stat(path).catch(() => undefined)
  if (!status?.isFile() || status.size > limits.fileBytes) return []
  const bytes = await readFile(path).catch(() => Buffer.alloc(0))
  const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes)
  // dotenv ends a value at "#" and a shell does not, so both readings count.
  return [parseEnv(text), parseEnv(text.replace(/=([^\s"'=]+#\S*)/g, "='$1'"))] as Variables[]
}
