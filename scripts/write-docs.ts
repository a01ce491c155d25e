// `npm run docs`: writes config.schema.json and the reference pages.
import { writeFileSync } from 'node:fs'
import { generatedDocs } from './generated-docs.ts'

for (const [path, text] of Object.entries(generatedDocs())) writeFileSync(new URL(`../${path}`, import.meta.url), text)
