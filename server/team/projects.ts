import { labelsOf } from '../../db/audit/labels.ts'
import { setProjectName } from '../../db/team/projects.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'

/** Returns false if there is no such Project. */
export function renameProject(store: Store, id: string, name: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const [label] = await labelsOf(tx, 'projects', [id])
    if (!label) return false
    await setProjectName(tx, id, name)
    await audit(tx, store, 'project_renamed', `${label} to ${name}`)
    return true
  })
}
