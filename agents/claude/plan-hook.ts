// What Claude Code sends to a hook on its ExitPlanMode tool, and the answers that it understands.
import * as v from 'valibot'
import { Failure } from '../../protocol/errors.ts'

/** In plan mode Claude Code asks the user before each call of a tool that writes, even one that they have allowed. */
export const answeringTools = ['read_review', 'reply', 'resolve', 'apply'].map((tool) => `mcp__planhouse__${tool}`)

const optionalText = v.optional(v.string())
const PlanPlace = v.looseObject({ plan: optionalText, planFilePath: optionalText, path: optionalText })

const HookInput = v.object({
  hook_event_name: v.string(),
  session_id: v.string(),
  cwd: v.string(),
  tool_name: v.optional(v.string()),
  tool_input: v.optional(PlanPlace, {}),
  tool_response: v.fallback(v.object({ filePath: v.optional(v.string()) }), {}),
})

/** A plan that the model wants to start on. */
export interface PlanEvent {
  /**
   * Claude Code asks before it opens the user's dialog, while that is open, and after the plan was accepted. Between
   * attempts it asks whether the model may answer the reviewers.
   */
  stage: 'before' | 'waiting' | 'after' | 'answering'
  sessionId: string
  cwd: string
  text: string
  path: string | undefined
  toolInput: object
}

const stages = new Map<string, PlanEvent['stage']>([
  ['PreToolUse', 'before'],
  ['PermissionRequest', 'waiting'],
  ['PostToolUse', 'after'],
])

/** Returns undefined for an event that is not about a plan. */
export function parsePlanEvent(json: string): PlanEvent | undefined {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), HookInput), json)
  if (!parsed.success) {
    throw new Failure(
      'bad_input',
      "Standard input is not one of Claude Code's hook events. Run: planhouse setup claude",
    )
  }
  const { hook_event_name, session_id, cwd, tool_name, tool_input, tool_response } = parsed.output
  const stage = stages.get(hook_event_name)
  if (stage === 'waiting' && answeringTools.includes(tool_name ?? '')) {
    return { stage: 'answering', sessionId: session_id, cwd, text: '', path: tool_input.path, toolInput: tool_input }
  }
  if (!stage || tool_name !== 'ExitPlanMode') return undefined
  const path = tool_input.planFilePath ?? tool_response.filePath
  const text = withoutNote(tool_input.plan ?? '')
  return { stage, sessionId: session_id, cwd, text, path, toolInput: { ...tool_input, plan: text } }
}

/**
 * The dialog shows a hook's note only below the plan, which is out of sight unless the plan is short. But it reads the
 * plan's file once, as it opens. So the note also stands at the top of that file, from `before` until `waiting`.
 */
export function withNote(plan: string, note: string): string {
  return `**Planhouse:** ${note.replace(/\n+/g, '\n')}\n\n${plan}`
}

export function withoutNote(plan: string): string {
  return plan.replace(/^\*\*Planhouse:\*\* .*?\n\n/s, '')
}

/** Opens the user's dialog with a note in it. A hook that is still running has no way to show anything. */
export function askUser({ toolInput }: PlanEvent, note: string): object {
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: 'ask',
      permissionDecisionReason: note,
      updatedInput: toolInput,
    },
  }
}

/** Claude Code ignores an approval that has no `updatedInput`. */
export function approve({ toolInput }: PlanEvent): object {
  const decision = { behavior: 'allow', updatedInput: toolInput }
  return { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } }
}

/** The model gets the feedback as the tool's failure, and stays in plan mode. */
export function sendBack(feedback: string): object {
  const decision = { behavior: 'deny', message: feedback }
  return { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } }
}

export function tellModel(note: string): object {
  return { hookSpecificOutput: { hookEventName: 'PostToolUse', additionalContext: note } }
}

/** Decides nothing, so that the user's own dialog does. */
export function tellUser(note: string): object {
  return { systemMessage: note }
}
