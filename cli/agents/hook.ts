import { join, resolve } from 'node:path'
import { text as readAll } from 'node:stream/consumers'
import { claudePlanFolder } from '../../agents/claude/plan-folders.ts'
import {
  approve,
  askUser,
  type PlanEvent,
  parsePlanEvent,
  tellUser,
  withNote,
  withoutNote,
} from '../../agents/claude/plan-hook.ts'
import { chosenProjectOf } from '../../client/agent/chosen-projects.ts'
import { progressOf, rewrite, saveProgress, textOnDisk } from '../../client/agent/plan-mode.ts'
import { submitPlan } from '../../client/agent/submit.ts'
import { isInOwnFolder, type Workplace } from '../../client/agent/workplace.ts'
import { canonicalPath } from '../../client/read-file.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { parsePlanFile } from '../../protocol/plans/plan-file.ts'
import { clientContext } from '../client-context.ts'
import { inert, type Output, printNote } from '../terminal.ts'
import { invitation } from './links.ts'

/** Prints one answer for Claude Code, or nothing. Whatever fails, the user's own dialog decides. */
export async function hook({ server }: { server?: string }): Promise<Output | undefined> {
  if (process.stdin.isTTY) throw new Failure('bad_option', 'Claude Code runs this. To choose a project, add "on".')
  const event = parsePlanEvent(await readAll(process.stdin))
  if (!event) return undefined
  const context = { ...clientContext(), cwd: event.cwd }
  const workplace = { context, env: process.env, server, run: { source: 'claude', sessionId: event.sessionId } }
  const path = resolve(event.cwd, event.path ?? join(claudePlanFolder(process.env), `${event.sessionId}.md`))
  const answer = await answerTo(event, workplace, path).catch((error) => {
    const note = inert(`Team review has failed, so the decision is yours. ${messageOf(error)}`)
    printNote(note)
    return event.stage === 'before' ? showInDialog(event, workplace, path, note) : tellUser(note)
  })
  return answer && { json: answer, text: JSON.stringify(answer) }
}

async function answerTo(event: PlanEvent, workplace: Workplace, path: string): Promise<object | undefined> {
  const { isInReview } = await progressOf(workplace, path)
  // To choose review for a plan is to let the model answer its reviewers. For any other file, the user is asked.
  if (event.stage === 'answering') return isInReview ? approve(event) : undefined
  await rewrite(workplace, path, withoutNote)
  if (event.stage === 'after') {
    if (!isInReview) return undefined
    await saveProgress(workplace, path, { isInReview: false })
    return (await import('./hook-feedback.ts')).remainingComments(workplace, path)
  }
  if (!event.text.trim() || !(isInReview || (await isChosen(event, workplace, path)))) return undefined

  const textBefore = await textOnDisk(workplace, path)
  const submitted = await submitPlan(workplace, path, { text: event.text })
  const link = await invitation(workplace.context, submitted.binding)
  const note = `Revision ${submitted.revision} is in team review. Wait here for the verdict, or decide yourself.\n${link}`
  printNote(note)
  if (!isInReview) await saveProgress(workplace, path, { isInReview: true })
  if (event.stage === 'before') return showInDialog(event, workplace, path, note)
  return (await import('./hook-feedback.ts')).verdictOn(event, workplace, { ...submitted, path, textBefore })
}

/** Team review is chosen for a project on the laptop, or for one plan in its front matter. */
async function isChosen({ text }: PlanEvent, { context }: Workplace, path: string): Promise<boolean> {
  if (chosenProjectOf(context.home, await canonicalPath(context.cwd))) return true
  return /^team$/i.test(`${parsePlanFile(text, path).metadata.review}`)
}

async function showInDialog(event: PlanEvent, workplace: Workplace, path: string, note: string): Promise<object> {
  // The link holds the key, so it is never written into a project, from where it could be committed. There, and if the
  // file cannot be written, the dialog still has the note below the plan.
  if (await isInOwnFolder(workplace, path)) {
    await rewrite(workplace, path, (text) => (text === event.text ? withNote(text, note) : text)).catch(() => {})
  }
  return askUser(event, note)
}
