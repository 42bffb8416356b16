export type Language = "en" | "zh";

export const detectLanguage = (locale: string): Language => (/^zh\b/i.test(locale) ? "zh" : "en");
