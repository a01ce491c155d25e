// The viewer inside the file that `planhouse session export` writes. It has no server, and so no comments.
import { render, type VNode } from 'preact'
import '../ui/theme.css'
import '../markdown/markdown.css'
import '../space/layout.css'
import './session.css'
import { readSession } from '../../protocol/session/model.ts'
import { useStore } from '../space/store.ts'
import { showLink } from './link-dialog.tsx'
import { Reader } from './reader.ts'
import { Search } from './search.tsx'
import { SessionText } from './session-text.tsx'
import type { ItemActions } from './transcript.tsx'

const { header, items } = readSession(JSON.parse(document.getElementById('session')?.textContent ?? ''))
const reader = new Reader(header, () => [items])
const title = header.name || 'Session'
const actions: ItemActions = {
  onLink: ({ id }) =>
    showLink(`${location.href.split('#')[0]}#item=${id}`, 'It works wherever this file is at that address.'),
}

function ExportedSession(): VNode {
  useStore(reader)
  const note = <p class="colophon hint">Exported by Planhouse. This file is not encrypted, and makes no request.</p>
  return (
    <div class="space without-comments">
      <header class="top-bar">
        <h1 class="grow">
          <bdi>{title}</bdi>
        </h1>
        <div class="action-bar">
          <Search reader={reader} />
        </div>
      </header>
      <SessionText reader={reader} actions={actions} below={note} />
    </div>
  )
}

document.title = title
reader.load().then(() => render(<ExportedSession />, document.getElementById('page') as HTMLElement))
