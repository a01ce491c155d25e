// What the collector and its commands know of a source, whichever way its agent keeps usage.
import type { Agent } from '../agents/agent.ts'
import type { FileLine } from '../agents/usage-source.ts'
import { digest } from '../protocol/hashes.ts'
import type { JournalStatus } from '../protocol/usage/uploads.ts'
import type { CollectorClient } from './client.ts'
import type { Consent, Selectable } from './consent.ts'

/** One agent's usage on this laptop. */
export interface Source {
  readonly agent: Agent
  readonly root: string
  readonly consent: Consent
  /** Whether `collect` reads it. That is so for wld, and for any other agent once the user has named it. */
  isCollected(): Promise<boolean>
  /** Whether the agent has left files here. It must be cheap. */
  hasFiles(): boolean
  /** It includes the selected projects whose files are gone. */
  projects(): Promise<LaptopProject[]>
  /** Selects every project that exists now, at the latest during the next `send`. */
  selectAll(): Promise<void>
  /** Sends what is new in the selected projects. If nothing has changed, that costs a few `stat` calls. */
  send(options: SendOptions): Promise<Sending>
  /** Makes the next `send` look at every file, whether or not it seems to have changed. */
  refresh(): void
  /** Makes the next `send` start the project again, because the server has lost rows of it. */
  restart(project: LaptopProject): Promise<void>
}

export interface LaptopProject extends Selectable {
  source: Source
  /** The name that the team sees. */
  name: string
  /** The checkout's name, if the source knows one that may leave the laptop. */
  ownName: string | undefined
  /** The checkout's path, if the source knows it. */
  checkout?: string
  isSelected: boolean
  /** Whether its journal was deleted. It stays selected, because the agent's next row there starts a new one. */
  isAbsent: boolean
  /** Returns null if the files do not tell. */
  isRecording(): boolean | null
  backlog(): Promise<Backlog>
}

export interface Backlog {
  state: 'sent' | 'waiting' | 'empty' | 'clearing' | 'repairing' | 'unreadable'
  lastRowAt: string | null
  unsentBytes: number | null
  cause?: string
}

export interface SendOptions {
  version: string
  client: CollectorClient
  /** Whether further passes follow, so that it pays to watch the files. */
  isFollowing?: boolean
  onProgress(project: LaptopProject, progress: Progress): void
}

export interface LineCounts {
  rows: number
  damaged: number
  /** Valid lines that are stale, another journal's, or of a kind that this version does not know. */
  leftOut: number
  /** Rows and damaged lines that were new to the server, or that changed what it had. */
  added: number
  refused: number
  /** Rows that the server dropped, because they were written before the project was cleared there. */
  beforeClear: number
}

/** It describes one upload that the server has stored. */
export interface Progress {
  counts: LineCounts
  damagedLines: FileLine[]
  /** How much is sent, from 0 to 1. */
  fraction: number
  /** Whether the upload begins a history in place of one that was sent before. */
  isNewHistory: boolean
}

/** Why sending stopped. A `torn` journal is sent up to a last line that lacks its end. */
export type SendEnding = 'sent' | 'torn' | 'empty' | 'clearing' | 'repairing' | 'deselected' | 'unreadable' | 'refused'

export interface ProjectResult {
  project: LaptopProject
  ending: SendEnding
  /** Why the project is unreadable, or was refused. */
  cause?: string
  status: JournalStatus
}

export interface Sending {
  results: ProjectResult[]
  unselected: LaptopProject[]
  /** What could not be read, and is not known to belong to any project. */
  problems: string[]
}

export function neutralName(folder: string): string {
  return `project-${digest(folder).slice(0, 6)}`
}

export async function listProjects(sources: Source[]): Promise<LaptopProject[]> {
  const projects: LaptopProject[] = []
  for (const source of sources) projects.push(...(await source.projects()))
  return projects
}

export async function collectedOf(sources: Source[]): Promise<Source[]> {
  const areCollected = await Promise.all(sources.map((source) => source.isCollected()))
  return sources.filter((_, index) => areCollected[index])
}
