import { render, type VNode } from 'preact'
import { type Cipher, createCipher } from '../../protocol/encryption.ts'
import { SpaceClient } from '../../protocol/plans/client.ts'
import { holderOf } from '../../protocol/plans/labelled-links.ts'
import { parseLink } from '../../protocol/plans/link.ts'
import type { Revision } from '../../protocol/plans/replies.ts'
import { guardAgainstDoubleClicks } from '../ui/double-click.ts'
import { findOpened } from '../ui/opened-list.ts'
import { send } from '../ui/transport.ts'
import { Drafts } from './drafts.ts'
import { follow } from './follow.ts'
import { BrowserIdentity } from './identity.ts'
import { OpenSpace } from './open-space.ts'
import { Problem } from './problem.tsx'
import { visitor } from './visitor.tsx'

/** One person's visit to one space. */
export interface Visit {
  space: OpenSpace
  identity: BrowserIdentity
  drafts: Drafts
}

type ReadLatest<Content> = (latest: Revision, client: SpaceClient, cipher: Cipher) => Promise<Content>

/** Opens the link in the address bar, and shows its page or why there is none. */
export function visitLink<Content>(read: ReadLatest<Content>, page: (visit: Visit, content: Content) => VNode): void {
  const holder = document.getElementById('page') as HTMLElement
  // Another link to the same space differs only in its fragment, for which the browser loads nothing.
  addEventListener('hashchange', () => location.reload())
  addEventListener('focus', () => visitor.refresh())
  guardAgainstDoubleClicks()
  begin(read)
    .then(([visit, content]) => {
      render(page(visit, content), holder)
      follow(visit.space)
    })
    .catch((error) => render(<Problem error={error} />, holder))
}

async function begin<Content>(read: ReadLatest<Content>): Promise<[Visit, Content]> {
  // A link that has lost its fragment, as in a notice, opens with the one that this browser used before.
  const earlier = /(?:key|cap)(?:=|%3d)/i.test(location.hash)
    ? undefined
    : findOpened(location.origin + location.pathname)
  const link = earlier?.link ?? parseLink(location.href)
  const client = new SpaceClient(send, link)
  const cipher = await createCipher(link.key)
  const [space, drafts] = [new OpenSpace(link, client, cipher), new Drafts(link.spaceId, cipher)]
  // The text is parsed while the comments are still on their way.
  const loading = Promise.all([
    client.latestRevision().then((latest) => read(latest, client, cipher)),
    client.changes(0).then((changes) => space.apply(changes)),
    drafts.restore(),
    visitor.refresh(),
  ])
  const identity = new BrowserIdentity(link.spaceId)
  const [content] = await loading
  const ownLink = space.linkWithId(space.linkId)
  if (ownLink && !identity.hasOwnName) identity.name = holderOf(ownLink) ?? ''
  return [{ space, drafts, identity }, content]
}
