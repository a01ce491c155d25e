import '../ui/theme.css'
import './console.css'
import { render } from 'preact'
import { guardAgainstDoubleClicks } from '../ui/double-click.ts'
import { App } from './app.tsx'

guardAgainstDoubleClicks()
render(<App />, document.getElementById('console') as HTMLElement)
