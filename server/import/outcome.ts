import type { ImportComparison, ImportOutcome } from '../../db/import/compare.ts'

/** Decides what an import does with a space. It never overwrites a write that was made here. */
export function outcomeOf(space: ImportComparison, keepExpired: boolean): ImportOutcome {
  if (space.wasDeletedHere) return 'deleted'
  if (space.isHere && !space.isNewerInFile) return 'present'
  if (space.hasExpired && !keepExpired) return 'expired'
  if (!space.isHere) return 'added'
  return space.wasChangedHere ? 'diverged' : 'updated'
}
