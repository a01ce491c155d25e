// What an agent with transcripts says of its Sessions. session.ts does the rest.
import type { Item } from '../../protocol/session/model.ts'
import type { Fields } from '../fields.ts'
import type { LineContext, TranscriptFormat } from './format.ts'
import type { SessionFiles } from './session-files.ts'

/** How one agent's lines become a Session. */
export interface TranscriptReader {
  title: string
  usage: TranscriptFormat
  /** Returns undefined unless the line is this agent's, and says where its Session ran. */
  openingOf(line: Fields): Opening | undefined
  /** The items of one file alone. */
  itemsOf(lines: Fields[]): Item[]
  /** Reads a transcript together with the files that belong to it. */
  gather(transcript: OpenTranscript): Gathered
}

export interface Opening {
  directory: string
  isSubagent: boolean
}

export interface OpenTranscript {
  path: string
  lines: Fields[]
  files: SessionFiles
  /** Where the agent keeps its transcripts on this laptop. */
  folders: string[]
}

export interface Gathered extends Pick<LineContext, 'firstLineOf'> {
  /** The name that the user or the agent gave it. */
  name?: string | undefined
  items: Item[]
  /** The run that the usage report puts its requests under. */
  runId: string | undefined
  /** The lines of each file that the Session is made of. */
  parts: Fields[][]
  /** The lines of a file that this one repeats without marking each copy. */
  original?: Fields[] | undefined
}
