#include "views/coverage/xml.h"

void xml_put_span(FILE *out, struct span text)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_noncharacter = byte == 0xef && i + 2 < text.size && text.data[i + 1] == 0xbf &&
                               text.data[i + 2] >= 0xbe;
        if (byte == '<' || byte == '>' || byte == '&' || byte == '"')
            fputs(byte == '<'   ? "&lt;"
                  : byte == '>' ? "&gt;"
                  : byte == '&' ? "&amp;"
                                : "&quot;",
                  out);
        else if (byte == '\t' || byte == '\n' || byte == '\r')
            fprintf(out, "&#%d;", byte);
        else if (byte < ' ' || is_noncharacter)
            fputs("\xef\xbf\xbd", out);
        else
            putc(byte, out);
        i += is_noncharacter ? 2 : 0;
    }
}

void xml_put(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    xml_put_span(out, span_of_string(text));
    fputs(after, out);
}

static int compare_class_name(const void *name, const void *type)
{
    return strcmp(name, ((const struct coverage_class *)type)->name);
}

void xml_put_class(FILE *out, const char *before, const struct coverage_module *module,
                   const struct coverage_class *type, const char *after)
{
    AUTO_FREE char *name = xstrdup(type->name);
    bool is_nested = false;
    for (char *dot = name; (dot = strchr(dot, '.')); dot++) {
        *dot = 0;
        is_nested = is_nested || bsearch(name, module->classes, arrlenu(module->classes),
                                         sizeof *type, compare_class_name);
        *dot = is_nested ? '/' : '.';
    }
    xml_put(out, before, name, after);
}
