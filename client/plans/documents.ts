import { hasCode } from '../../protocol/errors.ts'
import { entryOf } from '../../protocol/maps.ts'
import type { PlanDocument } from '../../protocol/review/document.ts'
import { parsePlan } from '../../protocol/review/plan-document.ts'
import type { Target } from '../target.ts'
import { fetchPayload } from './revisions.ts'

/** Gives undefined for a revision that cannot be read. Its threads are then outdated. */
export type DocumentOf = (revision: number) => Promise<PlanDocument | undefined>

/** Fetches and parses each revision once. */
export function documentsOf(target: Target): DocumentOf {
  const documents = new Map<number, Promise<PlanDocument | undefined>>()
  const fetchDocument: DocumentOf = async (revision) => {
    try {
      return parsePlan((await fetchPayload(target, revision)).body)
    } catch (error) {
      if (hasCode(error, 'wrong_key', 'not_a_plan')) return undefined
      throw error
    }
  }
  return (revision) => entryOf(documents, revision, () => fetchDocument(revision))
}
