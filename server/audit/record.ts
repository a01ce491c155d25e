import { insertEntry } from '../../db/audit/entries.ts'
import type { Queryable } from '../../db/connection.ts'
import type { Actor, AuditAction } from '../../protocol/team/audit.ts'
import type { Store } from '../context.ts'

const maxSubjectLength = 1000

/**
 * Adds an audit entry in the change's own transaction, so that both are stored or neither. `subject` must hold no
 * secret.
 */
export function audit(
  tx: Queryable,
  { actor = commandUser(), now }: Pick<Store, 'actor' | 'now'>,
  action: AuditAction,
  subject = '',
): Promise<void> {
  const shown = subject.length > maxSubjectLength ? `${subject.slice(0, maxSubjectLength)}…` : subject
  return insertEntry(tx, { ...actor, at: now(), action, subject: shown })
}

function commandUser(): Actor {
  const { SUDO_USER, USER, LOGNAME } = process.env
  return { channel: 'command', name: SUDO_USER || USER || LOGNAME || `uid ${process.getuid?.()}`, address: null }
}
