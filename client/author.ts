// Who this laptop is when it writes a comment.
import { execFile } from 'node:child_process'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import * as v from 'valibot'
import { randomSecret } from '../protocol/encryption.ts'
import { authorSecretFor } from '../protocol/hashes.ts'
import type { PlanLink } from '../protocol/plans/link.ts'
import { createState, readState } from './state-file.ts'

export interface Author {
  name: string
  isAgent: boolean
}

const OwnSecret = v.object({ secret: v.string() })

/** Returns the function that gives this laptop's author secret for a link. Through another link it is another author. */
export async function authorSecrets(home: string): Promise<(link: PlanLink) => string> {
  const path = join(home, 'author.json')
  const own = await readState(path, OwnSecret)
  if (own) return ({ capability }) => authorSecretFor(own.secret, capability)
  await createState(path, { secret: randomSecret() })
  return authorSecrets(home)
}

/** Git's `user.name`, or else the account's name. */
export async function defaultName(cwd: string): Promise<string> {
  const git = await promisify(execFile)('git', ['config', 'user.name'], { cwd }).catch(() => undefined)
  try {
    return git?.stdout.trim() || userInfo().username
  } catch {
    // A container's user may have no account.
    return 'Author'
  }
}
