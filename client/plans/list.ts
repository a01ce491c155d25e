// The Plans and Sessions of this laptop, and how each review stands.
import { join } from 'node:path'
import pLimit from 'p-limit'
import * as v from 'valibot'
import { findWldPlanFiles } from '../../agents/wld/plans.ts'
import { wldSecretsIn } from '../../agents/wld/secrets.ts'
import { createCipher } from '../../protocol/encryption.ts'
import { messageOf } from '../../protocol/errors.ts'
import { secretHash } from '../../protocol/hashes.ts'
import { entryOf } from '../../protocol/maps.ts'
import type { PlanLink } from '../../protocol/plans/link.ts'
import { authorSecrets } from '../author.ts'
import { currentBindings, linkOf, urlOf } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { canonicalPath } from '../read-file.ts'
import { readState, writeState } from '../state-file.ts'
import { wldLinkOf } from './open.ts'
import { type ReadMark, readMarks } from './read-marks.ts'
import { type Asked, fetchSummaries, type Missing, PlanSummary } from './summaries.ts'

export interface ListedPlan {
  path: string
  /** Null if the Plan has never been read from here, and cannot be now. */
  title: string | null
  /** Null for a Session, which has no revisions. */
  revision: number | null
  outcome: PlanSummary['outcome'] | Missing | 'unreachable'
  openThreads: number
  /** The threads in which others have written since the last `pull`. */
  unread: number
  isSession: boolean
  reviewerUrl?: string
}

interface Shared {
  path: string
  link: PlanLink
  reviewerUrl?: string
}

/** Each summary is encrypted with its space's key, so that no title outlasts the key. */
const Cache = v.record(v.string(), v.string())
const cacheKeyOf = ({ link }: Shared): string => secretHash(`${link.server} ${link.spaceId} ${link.capability}`)

/** Asks each server once. The most recently active come first. `failures` names the servers that gave no answer. */
export async function listPlans(context: ClientContext): Promise<{ plans: ListedPlan[]; failures: string[] }> {
  const cachePath = join(context.home, 'list-cache.json')
  const [bindings, marks, cache = {}] = await Promise.all([
    currentBindings(context),
    readMarks(context),
    readState(cachePath, Cache).catch(() => undefined),
  ])
  const own = bindings.map((it) => ({ path: it.file, link: linkOf(it), reviewerUrl: urlOf(it, 'reviewer') }))
  const shared: Shared[] = [...own, ...(await sharedByWld(context, marks))]
  if (shared.length === 0) return { plans: [], failures: [] }

  const secretFor = await authorSecrets(context.home)
  const byServer = new Map<string, (Shared & Asked)[]>()
  await Promise.all(
    shared.map(async (entry) => {
      const cipher = await createCipher(entry.link.key)
      const cached = cache[cacheKeyOf(entry)]
      const known = cached
        ? await cipher
            .decrypt(cached)
            .then(v.parser(PlanSummary))
            .catch(() => undefined)
        : undefined
      const authorId = secretHash(secretFor(entry.link))
      entryOf(byServer, entry.link.server, () => []).push({ ...entry, cipher, known, authorId })
    }),
  )

  const readUntil = new Map(marks.map((mark) => [mark.spaceId, mark.readUntil]))
  const failures: string[] = []
  const nextCache: Record<string, string> = {}
  const rows: (ListedPlan & { updatedAt: string })[] = []
  const listServer = async ([server, entries]: [string, (Shared & Asked)[]]): Promise<void> => {
    const answers = await fetchSummaries(context.send, server, entries).catch((error) => {
      failures.push(messageOf(error))
      return []
    })
    const addRow = async (entry: Shared & Asked, index: number): Promise<void> => {
      const { path, link, reviewerUrl, known, cipher } = entry
      const answer = answers[index] ?? 'unreachable'
      const summary = typeof answer === 'string' ? known : answer
      const key = cacheKeyOf(entry)
      if (summary) nextCache[key] = (summary === known && cache[key]) || (await cipher.encrypt(summary))
      const isReadable = typeof answer !== 'string'
      rows.push({
        path,
        title: summary?.title ?? null,
        revision: summary && !link.isSession ? summary.revision : null,
        outcome: isReadable ? answer.outcome : answer,
        openThreads: isReadable ? answer.openThreads : 0,
        unread: isReadable ? answer.lastNews.filter((at) => at > (readUntil.get(link.spaceId) ?? '')).length : 0,
        isSession: Boolean(link.isSession),
        reviewerUrl,
        updatedAt: summary?.updatedAt ?? '',
      })
    }
    await Promise.all(entries.map(addRow))
  }
  await Promise.all(Array.from(byServer, listServer))

  const keys = Object.keys({ ...cache, ...nextCache })
  // The cache only saves time, so the list is returned even if it cannot be written.
  if (keys.some((key) => cache[key] !== nextCache[key])) await writeState(cachePath, nextCache).catch(() => {})
  rows.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt) || a.path.localeCompare(b.path))
  return { plans: rows.map(({ updatedAt, ...plan }) => plan), failures }
}

/** wld's shared Plans: in its home, in the present checkout, and wherever one was pulled from here. */
async function sharedByWld(context: ClientContext, marks: ReadMark[]): Promise<Shared[]> {
  const files = [...findWldPlanFiles(context.wldHome, context.cwd), ...marks.flatMap(({ wldFile }) => wldFile ?? [])]
  const findSecrets = wldSecretsIn(context.wldHome)
  const found = await pLimit(16).map(new Set(files), async (file) => {
    const path = await canonicalPath(file)
    // A file that has gone or is no Plan must not hide the others.
    const link = await wldLinkOf(context, path, findSecrets).catch(() => undefined)
    return link ? [{ path, link }] : []
  })
  // A Plan can also have a copy in the checkout. The first file stands for it.
  return [
    ...new Map(
      found
        .flat()
        .reverse()
        .map((entry) => [entry.link.spaceId, entry]),
    ).values(),
  ]
}
