static void show(const kernlet_answer *answer)
{
    for (size_t i = 0; i < answer->value_count; i++) {
        printf("%s: %.9g", @name@_output_names[i], (double)answer->values[i]);
        if (i < answer->margin_count) printf(" +- %.9g", (double)answer->margins[i]);
        printf("\n");
    }
    if (answer->class_index >= 0) printf("class: %s\n", @name@_output_names[answer->class_index]);
    if (answer->unfamiliar) printf("unlike the training data\n");
}

