export { escaped, fenced, quoted } from '../protocol/markdown-text.ts'
