import type { SignIn } from '../../protocol/team/console.ts'

/** Whose usage a caller may read. Every use case that returns usage takes one. */
export interface ReportReader {
  /** Undefined means the whole team's. */
  onlyPersonId: string | undefined
}

export const wholeTeam: ReportReader = { onlyPersonId: undefined }

export function readerOf({ role, person }: Pick<SignIn, 'role' | 'person'>): ReportReader {
  if (role !== 'member') return wholeTeam
  if (!person) throw new Error('A member always has a person.')
  return { onlyPersonId: person.id }
}

/** Leaves out all that belongs to other people, so that not even an error message can name it. */
export function visibleTo<T>({ onlyPersonId }: ReportReader, items: T[], personIdOf: (item: T) => string): T[] {
  return onlyPersonId ? items.filter((item) => personIdOf(item) === onlyPersonId) : items
}
