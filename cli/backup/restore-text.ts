import { counted } from '../../protocol/counted.ts'
import type { ReplayCounts } from '../../server/decisions/replay.ts'
import type { Restored } from '../../server/restore/restore.ts'
import { utcTime } from '../../server/restore/utc-time.ts'

export function describeRestore(madeAt: string, restored: Restored, ofExports: string[]): string {
  const { spaces, projects, replaced, kept, isContinuous, waitingDevices } = restored
  const lines = [
    replaced && `What it replaced is kept in ${replaced}`,
    kept && `This database's revocations, deletions and clears stay${describeKept(kept)}.`,
    !isContinuous &&
      `Revocations, deletions and clears made ${kept ? 'on another copy of it ' : ''}after ${utcTime(madeAt)} ` +
        'are undone. Make them again.',
    waitingDevices > 0 &&
      `Waiting for you: ${counted(waitingDevices, 'laptop')}. Check "planhouse devices list", revoke any that must ` +
        'stay out, then run: planhouse devices confirm',
    'Sign-ins, report tokens and unused invites have ended. To sign in: planhouse login',
    'Collectors send again what the backup lacks.',
    ...ofExports,
  ]
  const heading = `Restored ${counted(spaces, 'Plan space')} and ${counted(projects, 'project')}, as of ${utcTime(madeAt)}.`
  return [heading, ...lines.filter(Boolean).map((line) => `- ${line}`)].join('\n')
}

function describeKept(kept: ReplayCounts): string {
  const counts: [number, string][] = [
    [kept.deletedSpaces, 'deleted space'],
    [kept.deletedComments, 'deleted comment'],
    [kept.editedComments, 'edited comment'],
    [kept.revokedLinks, 'revoked link'],
    [kept.revokedDevices, 'revoked laptop'],
    [kept.removedPeople, 'removed member'],
    [kept.clearedProjects, 'cleared project'],
  ]
  const parts = counts.filter(([count]) => count > 0).map(([count, noun]) => counted(count, noun))
  return parts.length > 0 ? `: ${parts.join(', ')}` : ''
}
