// Claude Code's plan mode, in a terminal in which nobody presses a key.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { atEnd, tempFolder } from '../../bench/support/cleanup.ts'
import { runCommand } from '../../bench/support/server.ts'
import { passed } from '../containers/steps.ts'
import * as review from './review.ts'
import { checkRecords, claudeSettings, inTime, type Stage, setStage } from './stage.ts'

export async function claudeInPlanMode(programs: string): Promise<void> {
  const stage = await setStage('claude', claudeSettings)
  await runCommand(['hook', 'on'], stage.env, stage.project)
  const socket = join(tempFolder(), 'tmux')
  const tmux = (...args: string[]): string =>
    execFileSync('tmux', ['-S', socket, ...args], { cwd: stage.project, env: stage.env, encoding: 'utf8' })
  const claude = [join(programs, 'claude'), '--permission-mode', 'plan', 'Plan the retries of failed webhooks.']
  tmux('new-session', '-d', '-x', '120', '-y', '40', ...claude)
  atEnd(() => tmux('kill-server'))
  const screen = (): string => tmux('capture-pane', '-p')
  await inTime(play(stage, screen), screen)
}

async function play(stage: Stage, screen: () => string): Promise<void> {
  const { model, page } = stage
  await model.whenAsked()
  const path = /[\w/.-]+\/\.claude\/plans\/[\w-]+\.md/.exec(model.heard.join())?.[0] ?? assert.fail('No plan file.')
  await model.call('Write', { file_path: path, content: review.plan })
  await model.call('ToolSearch', { query: 'select:ExitPlanMode' })

  const firstTry = model.call('ExitPlanMode', {})
  await review.askQuestion(page, await linkOn(screen))
  passed('the terminal showed the reviewer link')
  await review.decide(page, 'Request changes', 'One question first.')
  await review.answerQuestion(stage, path, await firstTry)

  const secondTry = model.call('ExitPlanMode', {})
  await linkOn(screen)
  await review.suggestChange(page)
  await review.decide(page, 'Request changes', 'Take the suggestion.')
  await review.takeSuggestion(stage, path, await secondTry)

  const thirdTry = model.call('ExitPlanMode', {})
  await review.approveRevision(page)
  assert.match(await thirdTry, /approved/)
  assert(model.heard.at(-1)?.includes('Ship it behind a flag.'))
  passed("Claude Code left plan mode, and the model got the approval's note")
  await model.finish('Starting on the plan.')
  await checkRecords(stage, path, '.claude/projects')
}

/** The terminal wraps the link, and draws a frame beside it. */
async function linkOn(screen: () => string): Promise<string> {
  for (;;) {
    const link = review.linkPattern.exec(screen().replace(/[\s│]/g, ''))?.[0]
    if (link) return link
    await sleep(200, undefined, { ref: false })
  }
}
