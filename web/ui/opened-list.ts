// The Plans and Sessions that this browser has opened. The list holds their links, and never leaves the browser.
import type { PlanLink } from '../../protocol/plans/link.ts'
import { recall, recallKeys, remember } from './storage.ts'

export interface OpenedSpace {
  /** The link that it was last opened with. */
  link: PlanLink
  title: string
  openedAt: string
  /** The space's version and latest revision when it was last on screen. */
  known: { version: number; revision: number }
  /** The highest revision that has been on screen. */
  readRevision: number
  /** The server's time of the newest comment that has been on screen. */
  readUntil: string
}

// Each space has a key of its own, so that two tabs never overwrite each other's.
const keyPrefix = 'opened:'

/** `page` is the address of a space's page, with nothing after its id. */
export function findOpened(page: string): OpenedSpace | undefined {
  return JSON.parse(recall(keyPrefix + page) ?? 'null') ?? undefined
}

export function pageOf({ server, spaceId, isSession }: PlanLink): string {
  return `${server}/${isSession ? 's' : 'p'}/${spaceId}`
}

/** Without `opened`, takes the space off the list. */
export function setOpened(link: PlanLink, opened?: OpenedSpace): void {
  remember(keyPrefix + pageOf(link), opened && JSON.stringify(opened))
}

/** Servers under different paths of one host share a browser's storage, so this can hold another server's spaces. */
export function allOpened(): OpenedSpace[] {
  return recallKeys(keyPrefix).flatMap((key) => findOpened(key.slice(keyPrefix.length)) ?? [])
}

export function clearOpened(): void {
  for (const key of recallKeys(keyPrefix)) remember(key)
}
