import { randomUUID } from 'node:crypto'
import { insertLinks, listLinks, markLinksRevoked } from '../../db/plans/links.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Link } from '../../protocol/plans/replies.ts'
import type { NewLink } from '../../protocol/plans/requests.ts'
import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Context } from '../context.ts'
import type { Access } from './access.ts'
import { editSpace } from './space-edit.ts'
import { bytesOf } from './space-rules.ts'
import { toLink } from './wire.ts'

const maxLinksPerSpace = 500

export function addLink(context: Context, access: Access, request: NewLink): Promise<Link> {
  const { scope, capabilityHash, labelCiphertext } = request
  return editSpace(context, access, async (space, { tx, record }) => {
    const links = await listLinks(tx, space.id)
    const known = links.find((link) => link.capabilityHash === capabilityHash)
    if (known?.scope === scope && known.labelCiphertext === labelCiphertext && !known.revokedAt) return toLink(known)
    if (known) throw new Refusal('conflict', 'Another link of this Plan has that capability. Make a new one.')
    if (links.length >= maxLinksPerSpace) {
      throw new Refusal('quota_exceeded', `A Plan may have ${maxLinksPerSpace} links, revoked ones too. Share it anew.`)
    }
    const createdAt = record(space, { bytes: rowBytes + bytesOf(capabilityHash, labelCiphertext) })
    const row = { ...request, id: randomUUID(), spaceId: space.id, createdAt, revokedAt: null }
    await insertLinks(tx, [row])
    return toLink(row)
  })
}

export function revokeLink(context: Context, access: Access, id: string): Promise<Link> {
  return editSpace(context, access, async (space, { tx, record }) => {
    const links = await listLinks(tx, space.id)
    const link = links.find((candidate) => candidate.id === id)
    if (!link) throw new Refusal('not_found', 'This Plan has no such link.')
    if (link.revokedAt) return toLink(link)
    if (!links.some((other) => other !== link && other.scope === 'maintainer' && !other.revokedAt)) {
      throw new Refusal('conflict', 'This is the last maintainer link. Make another before you revoke it.')
    }
    const revokedAt = record(space)
    await markLinksRevoked(tx, [id], revokedAt)
    return toLink({ ...link, revokedAt })
  })
}
