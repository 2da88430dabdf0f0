/* Counts words in prose in three ways, which must agree, and matches its lines to wildcards. */
#include "text.h"

#define PAGE 768
#define MAX_WORD 16

STAGE int count_horspool(const char *text, const char *word, int length)
{
    uint8_t skips[128];
    int count = 0;
    memset(skips, length, sizeof skips);
    for (int i = 0; i < length - 1; i++)
        skips[(int)word[i]] = length - 1 - i;
    for (int at = 0; at + length <= PAGE; at += skips[(int)text[at + length - 1]]) {
        int left = length;
        while (left && text[at + left - 1] == word[left - 1])
            left--;
        count += !left;
    }
    return count;
}

STAGE int count_knuth_morris_pratt(const char *text, const char *word, int length)
{
    int borders[MAX_WORD] = {0}, count = 0;
    for (int i = 1, matched = 0; i < length; i++) {
        while (matched && word[i] != word[matched])
            matched = borders[matched - 1];
        borders[i] = matched += word[i] == word[matched];
    }
    for (int at = 0, matched = 0; at < PAGE; at++) {
        while (matched && text[at] != word[matched])
            matched = borders[matched - 1];
        if (text[at] == word[matched] && ++matched == length) {
            count++;
            matched = borders[length - 1];
        }
    }
    return count;
}

STAGE int count_with_library(const char *text, const char *word)
{
    int count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

/* Whether the line at `text` fits a pattern, in which ? is any letter and * any run of them. */
STAGE bool line_matches(const char *pattern, const char *text)
{
    for (; *pattern; pattern++, text++) {
        if (*pattern == '*') {
            while (!line_matches(pattern + 1, text))
                if (!*text || *text++ == '\n')
                    return false;
            return true;
        }
        if (!*text || *text == '\n' || (*pattern != '?' && *pattern != *text))
            return false;
    }
    return !*text || *text == '\n';
}

STAGE int count_lines(const char *text, const char *pattern)
{
    int count = line_matches(pattern, text);
    while ((text = strchr(text, '\n')))
        count += line_matches(pattern, ++text);
    return count;
}

int main(int argc, char **argv)
{
    static char text[PAGE + 1];
    for (int pages = begin(argc, argv, 30); pages--;) {
        write_prose(text, PAGE);
        for (int query = 0; query < 3; query++) {
            const char *word = WORDS[random_below(COUNT(WORDS))];
            char pattern[MAX_WORD + 3];
            int length = strlen(word), count = count_horspool(text, word, length);
            CHECK(count == count_knuth_morris_pratt(text, word, length));
            CHECK(count == count_with_library(text, word));
            snprintf(pattern, sizeof pattern, "*%s*", word);
            int lines = count_lines(text, pattern);
            CHECK(lines <= count && !lines == !count);
            record(count << 8 | lines);
        }
        record(count_lines(text, "the *l??p*"));
    }
    return finish("search");
}
