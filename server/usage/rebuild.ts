// Brings sums up to date that an upload left behind, or that were made by another version of the rules. Each Project
// takes one transaction, so a reader sees its old sums or its new ones, and a kill loses only that Project's progress.
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { isOutage, type Sql, type Transaction } from '../../db/connection.ts'
import { findOutdatedProjects, type ProjectGeneration, saveSummingState, tryLockSums } from '../../db/usage/projects.ts'
import { type Block, blocksAfter, fileBlock } from '../../db/usage/rows.ts'
import { messageOf } from '../../protocol/errors.ts'
import type { Context } from '../context.ts'
import { sumsVersion } from './rules/version.ts'
import { addToSums, blocksAtOnce, deleteOutdatedSums, findRelatedRows, summingStateOf, workOf } from './summing.ts'

const checkEveryMs = 5000
const retryBusyAfterMs = 50
const workOfStep = 3000

// However many reports wait for a rebuild, it uses one connection, and leaves the others to Plans.
const inTurn = pLimit(1)

/** Looks for outdated sums now and every few seconds. Returns a function that stops it. */
export function keepSumsUpToDate({ sql, log, isDiskFull }: Context): () => Promise<void> {
  const stopping = new AbortController()
  const { signal } = stopping
  const running = (async () => {
    while (!signal.aborted) {
      try {
        if (!isDiskFull()) await updateSums(sql, await findOutdatedProjects(sql, sumsVersion), { signal })
      } catch (error) {
        if (!signal.aborted && !isOutage(error)) log.warn({ cause: messageOf(error) }, 'Could not add up usage')
      }
      await sleep(checkEveryMs, undefined, { signal }).catch(() => {})
    }
  })()
  return () => {
    stopping.abort()
    return running
  }
}

/**
 * Resolves once the sums of these Projects are up to date, whether this process or another did the work. After the
 * time `until` it begins no further Project, and returns how many are left.
 */
export async function updateSums(
  sql: Sql,
  projects: ProjectGeneration[],
  { signal, until = Number.POSITIVE_INFINITY }: { signal?: AbortSignal; until?: number },
): Promise<number> {
  const waiting = new Set(projects)
  while (waiting.size > 0) {
    for (const project of waiting) {
      signal?.throwIfAborted()
      if (Date.now() > until) return waiting.size
      if (await inTurn(() => sql.begin((tx) => tryUpdate(tx, project, signal)))) waiting.delete(project)
    }
    if (waiting.size > 0) await sleep(retryBusyAfterMs)
  }
  return 0
}

/** Returns false if another transaction is changing these sums. */
async function tryUpdate(tx: Transaction, project: ProjectGeneration, signal?: AbortSignal): Promise<boolean> {
  const locked = await tryLockSums(tx, project)
  if (typeof locked === 'string') return locked === 'cleared'
  const { generation, lastBlock } = locked
  const state = summingStateOf(locked)
  const isRebuild = locked.sumsVersion !== sumsVersion
  if (!isRebuild && state.summedThroughBlock >= lastBlock) return true

  await deleteOutdatedSums(tx, locked)
  for (let work = workOfStep; state.summedThroughBlock < lastBlock; ) {
    signal?.throwIfAborted()
    const blocks = await nextBlocks(tx, generation, state.summedThroughBlock, work)
    const rows = blocks.flatMap((block) => block.rows)
    const related = await findRelatedRows(tx, generation, state, rows)
    await Promise.all([
      isRebuild && Promise.all(blocks.map((block) => fileBlock(tx, generation, block))),
      addToSums(tx, generation, state, rows, related?.rows ?? []),
    ])
    // A clear removes the blocks, which ends the loop.
    state.summedThroughBlock = blocks.at(-1)?.id ?? lastBlock
    // A step takes as many new rows as the last one read again, so a long execution is not read once for each step.
    work = Math.max(workOfStep, related?.work ?? 0)
  }
  await saveSummingState(tx, project, state)
  return true
}

async function nextBlocks(tx: Transaction, generation: number, afterId: number, work: number): Promise<Block[]> {
  const blocks: Block[] = []
  while (work > 0) {
    const some = await blocksAfter(tx, generation, blocks.at(-1)?.id ?? afterId, blocksAtOnce)
    blocks.push(...some)
    if (some.length < blocksAtOnce) break
    work -= workOf(some)
  }
  return blocks
}
