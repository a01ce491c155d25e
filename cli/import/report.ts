import type { SqliteFile } from '../../db/import/sqlite-file.ts'
import { counted } from '../../protocol/counted.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import type { Imported } from '../../server/import/import.ts'
import type { Settings } from '../config/settings.ts'

const idsShown = 10

export function summaryOf({ spaces, revisions, comments, replayKeys }: Imported, { name }: SqliteFile): string {
  const parts = [counted(revisions, 'revision'), counted(comments, 'comment'), counted(replayKeys, 'replay key')]
  return [
    spaces.added + spaces.updated + replayKeys > 0
      ? `Imported from ${name}: ${counted(spaces.added, 'new space')}, ${parts.join(', ')}.`
      : `Nothing new in ${name}.`,
    spaces.updated > 0 &&
      `Brought up to date, after more writes on the old server: ${counted(spaces.updated, 'space')}.`,
    spaces.present > 0 && `Already here: ${counted(spaces.present, 'space')}.`,
  ]
    .filter(Boolean)
    .join(' ')
}

/** Lists what an owner might not expect: what was left out, and what retention and quotas will do. */
export function warningsOf(imported: Imported, { name }: SqliteFile, settings: Settings): string[] {
  const { skipped, noLongerInFile, withExpiry, withoutExpiry, pastExpiry, atQuota, storedBytes } = imported
  const { retentionDays, maxTotalBytes } = settings
  return [
    listed(
      'Written on both servers since the last import, and left as they are here',
      skipped.diverged,
      'The file still has the other side.',
    ),
    listed('Deleted here, and not brought back', skipped.deleted),
    listed(
      'Expired, and left out',
      skipped.expired,
      `To take them: planhouse import ${shellWord(name)} --keep-expired`,
    ),
    listed(
      'Imported before and not in this file, but still here',
      noLongerInFile,
      'If one was unshared, end its links: planhouse spaces revoke-links ID --all',
    ),
    pastExpiry > 0 && `Past their expiry, and taken without it: ${counted(pastExpiry, 'space')}.`,
    !retentionDays &&
      withExpiry > 0 &&
      `Retention is off, so the server removes the expiry of ${counted(withExpiry, 'space')} by itself. ` +
        'To have spaces expire, set PLANHOUSE_RETENTION_DAYS.',
    retentionDays > 0 &&
      withoutExpiry > 0 &&
      `Retention is on, so the server gives ${counted(withoutExpiry, 'space')} without an expiry ` +
        `${counted(retentionDays, 'day')} to live. To keep spaces, set PLANHOUSE_RETENTION_DAYS=0.`,
    atQuota > 0 &&
      `At or over a quota, and imported whole: ${counted(atQuota, 'space')}. For them to grow, raise ` +
        'PLANHOUSE_MAX_REVISIONS_PER_SPACE, PLANHOUSE_MAX_COMMENTS_PER_SPACE or PLANHOUSE_MAX_SPACE_BYTES.',
    storedBytes >= maxTotalBytes &&
      `Plans now take ${formatBytes(storedBytes)}, and may take ${formatBytes(maxTotalBytes)}. All can be read, ` +
        'but nothing can be added until you raise PLANHOUSE_MAX_TOTAL_BYTES.',
  ].filter((warning) => warning !== false)
}

function listed(what: string, ids: string[], advice = ''): string | false {
  const shown = [...ids.slice(0, idsShown), ...(ids.length > idsShown ? ['…'] : [])].join(', ')
  return ids.length > 0 && `${what}: ${counted(ids.length, 'space')} (${shown}). ${advice}`.trim()
}

export function keepTheUrl(publicUrl: string): string {
  return (
    "Links and wld checkouts are bound to the old server's URL, so that URL must keep answering, from Planhouse. " +
    `Its public URL is ${publicUrl}; if the old one differs, point it here and set PLANHOUSE_PUBLIC_URL to it. ` +
    'Never let it answer 404: wld takes that for a deleted Plan, and wipes its keys.'
  )
}
