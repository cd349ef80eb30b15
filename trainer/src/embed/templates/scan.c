static void run(const float *subject)
{
    static float samples[@NAME@_OUTPUTS];
    kernlet_info info;
    kernlet_answer background;
    kernlet_scan scan;
    kernlet_overload overload;

    /* In place of a measurement: this subject's own background, and 1 more. */
    check(kernlet_describe(&model, &info));
    check(kernlet_predict(&model, subject, @NAME@_INPUTS, NULL, scratch, @NAME@_SCRATCH_WORDS, &background));
    for (size_t i = 0; i < @NAME@_OUTPUTS; i++) samples[i] = background.values[i] + 1.0f;

    check(kernlet_scan_begin(&scan, &model, subject, @NAME@_INPUTS, scratch, @NAME@_SCRATCH_WORDS));
    /* An instrument would push each sample from its interrupt. */
    for (size_t i = 0; i < @NAME@_OUTPUTS; i++) {
        float residual;
        check(kernlet_scan_push(&scan, info.positions[i], samples[i], &residual));
        printf("residual at %g: %.9g\n", (double)info.positions[i], (double)residual);
    }
    check(kernlet_scan_finish(&scan, &overload));
    printf("overload: %.9g +- %.9g\n", (double)overload.value, (double)overload.margin);
    if (overload.unfamiliar) printf("unlike the training data\n");
}
