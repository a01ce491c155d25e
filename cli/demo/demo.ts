import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { stopSignal } from '../serve/stop-signal.ts'
import { printNote, printResult } from '../terminal.ts'
import { shareFolder } from './folder.ts'
import { Machines } from './machines.ts'
import { addOutputs, startReceiver } from './outputs.ts'
import { reviewPlan } from './review.ts'
import { shareClaudeSession, shareSession } from './session.ts'
import { collectUsage } from './usage.ts'

/** Fills a new server through the commands that people use, and runs it until Ctrl-C. Nothing of it stays. */
export async function demo(options: { port?: string; json?: boolean }, buildFolder: string): Promise<void> {
  const signal = stopSignal('SIGHUP')
  const stopped = once(signal, 'abort')
  const machines = new Machines(await mkdtemp(join(tmpdir(), 'planhouse-demo-')), buildFolder, signal)
  const receiver = await startReceiver()
  try {
    printNote('Starting a throwaway server, and filling it with made-up work…')
    await machines.serve(options.port)
    const [plan, folderUrl, sessionUrl, claudeSessionUrl] = await Promise.all([
      reviewPlan(machines),
      shareFolder(machines),
      shareSession(machines),
      shareClaudeSession(machines),
      collectUsage(machines).then(() => addOutputs(machines, receiver)),
    ])
    const { url: consoleUrl } = await machines.onServer<{ url: string }>('login')
    const links = { ...plan, folderUrl, sessionUrl, claudeSessionUrl, consoleUrl, home: machines.folder }
    printResult({ json: links, text: tour(links) }, options.json ?? false)
    await Promise.race([stopped, machines.serverEnded])
    if (!signal.aborted) throw new Failure('demo_ended', 'The server of the demo has stopped. Run the demo again.')
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    await machines.stop()
    receiver.close()
    await rm(machines.folder, { recursive: true, force: true })
  }
}

function tour(
  links: Record<
    'reviewerUrl' | 'maintainerUrl' | 'folderUrl' | 'sessionUrl' | 'claudeSessionUrl' | 'consoleUrl' | 'home',
    string
  >,
): string {
  // After "npm run demo" there is no planhouse on the PATH.
  const bin = process.argv[1] ?? ''
  const planhouse = basename(bin) === 'planhouse' ? 'planhouse' : `node ${shellWord(bin)}`
  return `
A Plan under review. Select some words to comment, or compare its two revisions:
  ${links.reviewerUrl}

The same Plan as its maintainer. Open both side by side to see comments arrive:
  ${links.maintainerUrl}

A folder as one Plan, with a picture and formulas:
  ${links.folderUrl}

A Session, with a secret redacted:
  ${links.sessionUrl}

A Session of Claude Code, with a subagent and a diff:
  ${links.claudeSessionUrl}

The console, with three months of usage, a budget and an export. This link works once:
  ${links.consoleUrl}

In another terminal:
  ${planhouse} pull ${shellWord(links.reviewerUrl)}
  ${planhouse} check ${shellWord(join(links.home, 'laptops/author/plan.md'))} --link ${shellWord(links.reviewerUrl)} --resolved
  PLANHOUSE_HOME=${shellWord(links.home)} ${planhouse} report

Everything here is made up. Ctrl-C stops the server and deletes it all.`
}
