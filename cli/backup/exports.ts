import { afterRestore, readExportTerms } from '../../db/exporters/after-restore.ts'

export const exportsRestore = {
  readCurrent: readExportTerms,
  replay: async (): Promise<void> => {},
  finish: afterRestore,
}
