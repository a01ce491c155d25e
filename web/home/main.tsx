import { render, type VNode } from 'preact'
import { useState } from 'preact/hooks'
import { isExposed } from '../../protocol/team/exposure.ts'
import { installLine, plainHttpRisk } from '../../protocol/team/install.ts'
import '../ui/theme.css'
import './home.css'
import { Brand } from '../ui/icon.tsx'
import { UnprotectedNotice } from '../ui/unprotected.tsx'
import { KeptPlanCard, keptPlans } from './kept-plans.tsx'
import { OpenedPlans } from './opened-plans.tsx'
import { ShareForm } from './share-form.tsx'

const server = location.origin + location.pathname.replace(/\/+$/, '')
const openedAt = new Date().toISOString()

function Home(): VNode {
  const [plans, setPlans] = useState(keptPlans)
  const refresh = (): void => setPlans(keptPlans())
  const cards = plans.map((plan, index) => (
    <KeptPlanCard
      key={plan.link.spaceId}
      plan={plan}
      isOpen={index === 0}
      isNew={plan.sharedAt > openedAt}
      onForgotten={refresh}
    />
  ))
  return (
    <>
      <header class="home-bar row">
        <span class="grow">
          <Brand />
        </span>
        <a href={`${server}/console`}>Team console</a>
      </header>
      <main class="home stack">
        <h1>Get a Plan reviewed. The server reads none of it.</h1>
        <p class="lede">
          This is your team's Planhouse. Share a Plan or any Markdown, and reviewers comment and approve from a link,
          with no account. It is encrypted before it leaves your laptop, and the key is only in the link.
        </p>
        <UnprotectedNotice />
        <OpenedPlans server={server} />
        {cards[0]}
        <ShareForm server={server} onShared={refresh} />
        {cards.slice(1)}
        <div class="ways">
          <section>
            <h2>From a terminal</h2>
            <p>Install the command, which needs Node 20.19 or later. {isExposed(server) && plainHttpRisk}</p>
            <pre>{installLine(server)}</pre>
            <p>Share a file, then pull its review as Markdown.</p>
            <pre>
              planhouse share plan.md --server {server}
              {'\n'}planhouse pull plan.md --wait
            </pre>
          </section>
          <section>
            <h2>From Claude Code, Codex or Pi</h2>
            <p>
              With the command installed, let your agent share its Plans and answer their reviews. For the others, write{' '}
              <code>codex</code> or <code>pi</code>.
            </p>
            <pre>planhouse setup claude --server {server}</pre>
          </section>
          <section>
            <h2>From the RunWield coding agent</h2>
            <p>
              Put this in <code>~/.wld/settings.json</code>, then run <code>wld plans share</code>.
            </p>
            <pre>"planServerUrl": "{server}"</pre>
          </section>
        </div>
      </main>
    </>
  )
}

render(<Home />, document.getElementById('page') as HTMLElement)
