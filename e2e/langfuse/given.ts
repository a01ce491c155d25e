import { LangfuseClient } from '@langfuse/client'
import { atEnd } from '../support/cleanup.ts'
import { startLangfuse } from './double.ts'

export async function givenLangfuse(options) {
  const langfuse = await startLangfuse(options)
  atEnd(() => langfuse.close())
  return langfuse
}

/** Langfuse's own client. It always gets the double's address: without one it would call Langfuse Cloud. */
export function officialApi(langfuse, credentials = langfuse.project.credentials) {
  return new LangfuseClient({ ...credentials, baseUrl: langfuse.url }).api
}

export const allFields = 'core,basic,model,usage,metadata,trace_context'
