import '../ui/theme.css'
import '../markdown/markdown.css'
import '../space/layout.css'
import '../comments/comments.css'
import './review.css'
import { visitLink } from '../space/visit.tsx'
import { ReviewPage } from './review-page.tsx'
import { Revisions } from './revisions.ts'

visitLink(
  async (latest, client, cipher) => {
    const revisions = new Revisions(client, cipher)
    return { revisions, first: await revisions.adopt(latest) }
  },
  (visit, content) => <ReviewPage visit={visit} {...content} />,
)
