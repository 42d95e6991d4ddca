#include "cli/util/markup.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "probe/lib/bits.h"

void xml_print(FILE *stream, const char *text)
{
    for (; *text != '\0'; text++) {
        if (strchr("&<>\"", *text) != NULL)
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
    }
}

/* GitHub makes a link of a word that holds one of these, even an escaped one, but not in code. */
static const char *const link_signs[] = {"@", "#", "://", "www.", "gh-"};

static bool would_become_a_link(const char *word, size_t length)
{
    for (size_t sign = 0; sign < COUNT_OF(link_signs); sign++) {
        size_t size = strlen(link_signs[sign]);
        for (size_t i = 0; i + size < length; i++) {
            bool is_inside_word =
                i > 0 && isalpha((unsigned char)word[i - 1]) && isalpha((unsigned char)word[i]);
            if (!is_inside_word && strncasecmp(word + i, link_signs[sign], size) == 0)
                return true;
        }
    }
    return false;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (text[length] != '\0' && strchr("@#:/.-_+=?%", text[length]) != NULL))
        length++;
    /* The punctuation that ends a sentence is no part of its last word. */
    while (length > 0 && strchr(".:?", text[length - 1]) != NULL)
        length--;
    return length;
}

static void print_escaped(FILE *stream, const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        /* An underscore inside a word, as in IA32_PMC0, never starts emphasis. */
        bool is_inside_word = word[i] == '_' && i > 0 && isalnum((unsigned char)word[i - 1]) &&
                              isalnum((unsigned char)word[i + 1]);
        if (strchr("\\`*_[]<>|~&#$", word[i]) != NULL && !is_inside_word)
            fputc('\\', stream);
        fputc(word[i], stream);
    }
}

void markdown_print(FILE *stream, const char *text)
{
    for (size_t length; *text != '\0'; text += length) {
        length = word_length(text) > 0 ? word_length(text) : 1;
        if (would_become_a_link(text, length))
            fprintf(stream, "`%.*s`", (int)length, text);
        else
            print_escaped(stream, text, length);
    }
}
