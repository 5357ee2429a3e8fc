import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { IconButton } from './icon.tsx'

const THEME_KEY = 'millrace-theme'
const darkThemeQuery = matchMedia('(prefers-color-scheme: dark)')

function isDarkTheme(): boolean {
  const theme = localStorage.getItem(THEME_KEY)
  return theme ? theme === 'dark' : darkThemeQuery.matches
}

/** Applies the saved theme. Without one, the page follows the system. */
export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME_KEY) ?? ''
}

export function ThemeButton(): JSX.Element {
  const [isDark, setIsDark] = useState(isDarkTheme)
  useEffect(() => {
    darkThemeQuery.onchange = () => setIsDark(isDarkTheme())
  }, [])
  const otherTheme = isDark ? 'light' : 'dark'
  const toggleTheme = (): void => {
    localStorage.setItem(THEME_KEY, otherTheme)
    applyTheme()
    setIsDark(!isDark)
  }
  return <IconButton name={otherTheme} label={`Use the ${otherTheme} theme`} onClick={toggleTheme} />
}
