import { render } from 'preact'
import { parseLink } from '../../protocol/plans/link.ts'
import '../ui/theme.css'
import '../markdown/markdown.css'
import './layout.css'
import './comments/comments.css'
import { Problem } from './problem.tsx'
import { ReviewPage } from './review-page.tsx'
import { follow } from './space/follow.ts'
import { beginVisit } from './space/visit.ts'

const page = document.getElementById('page') as HTMLElement
// Another link to the same Plan differs only in its fragment, for which the browser loads nothing.
addEventListener('hashchange', () => location.reload())

async function open(): Promise<void> {
  const [visit, latest] = await beginVisit(parseLink(location.href))
  document.title = `${latest.payload.title} · Planhouse`
  render(<ReviewPage visit={visit} first={latest} />, page)
  follow(visit.space)
}

open().catch((error) => render(<Problem error={error} />, page))
