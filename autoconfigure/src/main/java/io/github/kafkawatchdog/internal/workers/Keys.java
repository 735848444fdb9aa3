package io.github.kafkawatchdog.internal.workers;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns a record's key into something that is equal for equal bytes, and that a listener cannot change.
 *
 * <p>The client shows only the deserialized key, so anything but a string or a number is hashed by its content, before
 * any listener has seen it. Two keys that share a hash wait for each other, which costs time and never order. For the
 * same reason, whatever cannot be read is left out of the hash.
 */
final class Keys {

    /** The key of records that keep their partition's order. */
    static final Object SHARED = new Object();

    /** Bounds the walk through a key that refers to itself, or to half the application. */
    private static final int MAX_VALUES = 256;

    /** How deep to look for a field that a class's own hash code may have taken by identity. */
    private static final int MAX_DEPTH = 3;

    /** Fields that cache a result change while their object is in use. */
    private static final Pattern CACHES = Pattern.compile("hash(Code)?|(cached|memoized).*");

    private record Shape(boolean hasOwnHashCode, List<Field> fields) {}

    private static final ClassValue<Shape> SHAPES = new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
            return new Shape(hasOwnHashCode(type), fieldsOf(type));
        }
    };

    private int valuesLeft = MAX_VALUES;

    private Keys() {}

    static Object identityOf(@Nullable Object key) {
        if (key == null) {
            return SHARED;
        }
        if (key instanceof String || key instanceof Long || key instanceof Integer) {
            return key;
        }
        try {
            Keys walk = new Keys();
            int hash = walk.hash(key);
            // Where the walk ended early depends on the order of sets and maps, which equal bytes may not share.
            return walk.valuesLeft >= 0 ? hash : SHARED;
        } catch (RuntimeException | IllegalAccessException unreadable) {
            return SHARED;
        }
    }

    private int hash(@Nullable Object value) throws IllegalAccessException {
        if (value == null || --valuesLeft < 0) {
            return 0;
        } else if (value instanceof byte[] bytes) {
            return Arrays.hashCode(bytes);
        } else if (value instanceof CharSequence || value instanceof Number) {
            return value.toString().hashCode();
        } else if (value instanceof Optional<?> optional) {
            return hash(optional.orElse(null));
        } else if (value instanceof Map.Entry<?, ?> entry) {
            return 31 * hash(entry.getKey()) + hash(entry.getValue());
        } else if (value instanceof Map<?, ?> map) {
            return hash(map.entrySet());
        }
        int hash = 0;
        if (value instanceof Collection<?> elements) {
            for (Object element : elements) {
                hash = (value instanceof List ? 31 * hash : hash) + hash(element);
            }
        } else if (value.getClass().isArray()) {
            for (int i = 0; i < Array.getLength(value); i++) {
                hash = 31 * hash + hash(Array.get(value, i));
            }
        } else {
            if (!value.getClass().isRecord() && hashesByContent(value, MAX_DEPTH)) {
                return value.hashCode();
            }
            for (Field field : SHAPES.get(value.getClass()).fields()) {
                hash = 31 * hash + hash(field.get(value));
            }
        }
        return hash;
    }

    /** A hash code is trusted unless it could include the identity of an array, or of an object that has none of its own. */
    private static boolean hashesByContent(@Nullable Object value, int depth) throws IllegalAccessException {
        if (value == null || value instanceof Enum<?>) {
            return true;
        }
        Shape shape = SHAPES.get(value.getClass());
        boolean byContent = shape.hasOwnHashCode();
        for (Field field : depth > 0 ? shape.fields() : List.<Field>of()) {
            byContent = byContent && hashesByContent(field.get(value), depth - 1);
        }
        return byContent;
    }

    private static boolean hasOwnHashCode(Class<?> type) {
        try {
            return type.getMethod("hashCode").getDeclaringClass() != Object.class;
        } catch (NoSuchMethodException hiddenInANativeImage) {
            return false;
        }
    }

    private static List<Field> fieldsOf(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                boolean content = !Modifier.isStatic(field.getModifiers())
                        && !Modifier.isTransient(field.getModifiers())
                        && !field.isSynthetic()
                        && !CACHES.matcher(field.getName()).matches();
                if (content && field.trySetAccessible()) {
                    fields.add(field);
                }
            }
        }
        return fields;
    }
}
